"""Gradient descent on the CRF's likelihood."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from nerlib.crf.lattice import Mask
from nerlib.crf.layer import likelihoods
from nerlib.errors import NerlibError
from nerlib.neural.hardware import Hardware
from nerlib.neural.scorer import LabelScorer
from nerlib.neural.tensors import attach_gradients, beside
from nerlib.neural.windows import group_by_length
from nerlib.text.ranges import bounds_of, ranges

_WARM_UP = 0.08  # of all steps; the rate then falls in a line to 0
_WEIGHT_DECAY = 0.01
_STEPS_AN_EPOCH = 1000  # Batches grow with the data, within these limits, to give about this many steps.
_BATCH_POSITIONS = (512, 3072)


class Schedule(NamedTuple):
    rate: float
    crf_rate: float  # for the output layer and the transitions
    epochs: int
    least_steps: int  # By default little data gets more epochs, up to `most_epochs`, to take this many steps.
    most_epochs: int


class Examples(NamedTuple):
    ids: np.ndarray  # [characters, columns]
    allowed: np.ndarray  # bool[characters, labels]: the labels that may be right
    bounds: np.ndarray  # of sentences
    weights: np.ndarray  # float32, of each sentence


class Fitting:
    """One run of training. Without `epochs`, the schedule chooses how many."""

    def __init__(
        self,
        scorer: LabelScorer,
        examples: Examples,
        mask: Mask,
        hardware: Hardware,
        schedule: Schedule,
        epochs: int | None,
    ) -> None:
        self._scorer, self._examples, self._mask, self._hardware = scorer, examples, mask, hardware
        self._lengths = np.diff(examples.bounds)
        self._positions = int(np.clip(len(examples.ids) // _STEPS_AN_EPOCH, *_BATCH_POSITIONS))
        steps = len(group_by_length(self._lengths, self._positions))
        self.epochs = epochs or int(np.clip(schedule.least_steps // steps, schedule.epochs, schedule.most_epochs))
        self._steps, self._steps_done = steps * self.epochs, 0

        crf = [scorer.transitions, *scorer.output.parameters()]
        sparse = [layer.weight for layer in scorer.modules() if isinstance(layer, nn.Embedding) and layer.sparse]
        placed = set(crf + sparse)
        others = [each for each in scorer.parameters() if each not in placed]
        self._dense = crf + others
        groups = [{"params": crf, "lr": schedule.crf_rate}, {"params": others, "lr": schedule.rate}]
        self._optimisers = [torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)]
        self._optimisers += [torch.optim.SparseAdam(sparse, schedule.rate)] if sparse else []
        self._rates = [(group, group["lr"]) for optimiser in self._optimisers for group in optimiser.param_groups]
        self._scaler = torch.amp.GradScaler(hardware.device, enabled=hardware.precision == torch.float16)

    def run(self, seed: int) -> Iterator[float]:
        """Yields each epoch's loss, with the network ready to be scored."""
        random = np.random.default_rng(seed)
        for _ in range(self.epochs):
            self._scorer.train()
            shuffled = random.permutation(len(self._lengths))
            batches = group_by_length(self._lengths[shuffled], self._positions)
            loss = sum(self._step(shuffled[batches[number]]) for number in random.permutation(len(batches)))
            self._scorer.eval()
            yield loss

    def _step(self, sentences: np.ndarray) -> float:
        loss = self._loss(sentences)
        self._scaler.scale(loss / self._positions).backward()
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(self._dense, 1.0, foreach=True)

        progress = (self._steps_done + 0.5) / self._steps
        for group, rate in self._rates:
            group["lr"] = rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        for optimiser in self._optimisers:
            self._scaler.step(optimiser)
            optimiser.zero_grad()
        self._scaler.update()
        self._steps_done += 1
        return loss.item()

    def _loss(self, sentences: np.ndarray) -> torch.Tensor:
        ids, allowed, all_bounds, weights = self._examples
        places = ranges(all_bounds[sentences], all_bounds[sentences + 1])
        bounds = bounds_of(self._lengths[sentences])
        emissions = self._scorer.emissions(ids[places], bounds, self._hardware, self._positions)
        if not emissions.isfinite().all():
            raise NerlibError(f"training diverged at step {self._steps_done + 1}; try another seed or encoder")
        found = likelihoods(self._scorer.masked_lattice(emissions, bounds, self._mask), allowed[places])
        values = attach_gradients(found, bounds, emissions, self._scorer.transitions)
        return -(values * beside(weights[sentences], values)).sum()
