"""What the families share: from ids to label scores, window by window."""

import numpy as np
import torch
from torch import nn

from nerlib.crf.lattice import Lattice, Mask
from nerlib.crf.layer import make_lattice
from nerlib.neural.hardware import Hardware
from nerlib.neural.tensors import beside, to_numpy
from nerlib.neural.windows import cut_windows, group_by_length


class LabelScorer(nn.Module):
    """A family adds `forward(ids[batch, time, columns], lengths)`, which gives states `[batch, time, width]`."""

    def __init__(self, width: int, labels: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.output = nn.Linear(width, labels)
        self.transitions = nn.Parameter(torch.zeros(labels, labels))

    def emissions(self, ids: np.ndarray, bounds: np.ndarray, hardware: Hardware, positions: int) -> torch.Tensor:
        """Float32 `[characters, labels]` for sentences laid end to end, run in batches of about `positions`."""
        windows = cut_windows(bounds, self.window)
        emissions = self.transitions.new_empty((len(ids), len(self.transitions)))
        for group in group_by_length(windows.ends - windows.starts, positions):
            starts, ends, kept_starts, kept_ends = (each[group, None] for each in windows)
            places = starts + np.arange((ends - starts).max())
            padded = ids[np.minimum(places, ends - 1)].astype(np.int64)
            with hardware.autocast():
                states = self(beside(padded, emissions), beside((ends - starts)[:, 0], emissions))
            kept = (kept_starts <= places) & (places < kept_ends)
            emissions[beside(places[kept], emissions)] = self.output(states.float())[beside(kept, emissions)]
        return emissions

    def masked_lattice(self, emissions: torch.Tensor, bounds: np.ndarray, mask: Mask) -> Lattice:
        lattice = make_lattice(bounds, to_numpy(emissions), to_numpy(self.transitions))
        filled = np.flatnonzero(np.diff(bounds))
        lattice.emissions[bounds[filled]] += mask.first
        lattice.emissions[bounds[filled + 1] - 1] += mask.last
        lattice.transitions[0] += mask.steps
        return lattice

    @torch.inference_mode()
    def lattice(self, ids: np.ndarray, bounds: np.ndarray, hardware: Hardware, mask: Mask) -> Lattice:
        return self.masked_lattice(self.emissions(ids, bounds, hardware, hardware.batch_positions), bounds, mask)
