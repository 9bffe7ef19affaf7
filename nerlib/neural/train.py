"""From labelled datasets to a neural model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from nerlib.crf.lattice import make_mask
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.errors import NerlibError
from nerlib.features.frame import Frame
from nerlib.model import Model
from nerlib.neural import DEFAULT_ENCODER, bilstm
from nerlib.neural.fitting import Examples, Fitting, Schedule
from nerlib.neural.hardware import find_hardware, threads
from nerlib.neural.inputs import Vocabulary, learn_vocabulary
from nerlib.neural.network import NeuralWeights
from nerlib.neural.scorer import LabelScorer
from nerlib.neural.storage import save_weights
from nerlib.segment.dictionary import UserWord
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.tagger import fold_words
from nerlib.text.codepoints import Texts
from nerlib.text.fold import build_fold, fold, fold_table
from nerlib.text.ranges import bounds_of
from nerlib.training.dev import Judge
from nerlib.training.examples import Part, gold_labels, training_sentences

_SCHEDULES = {
    "bilstm-crf": Schedule(rate=4e-3, crf_rate=4e-3, epochs=6, least_steps=2000, most_epochs=100),
    "bert-crf": Schedule(rate=5e-5, crf_rate=2e-3, epochs=4, least_steps=200, most_epochs=20),
}


class _Segmented(NamedTuple):
    sentences: Texts
    words: Words

    @property
    def frame(self) -> Frame:
        starts = np.arange(len(self.sentences.codes))
        return Frame(self.sentences.bounds, {}, starts, starts + 1)


def train_neural(
    family: str,
    parts: Sequence[Part],
    dev: Sequence[Dataset],
    scheme: Scheme,
    *,
    encoder: str | None = None,
    max_iterations: int | None = None,
    workers: int | None = None,
    seed: int = 0,
    user_words: Sequence[UserWord] = (),
    report: Callable[[str], None] = lambda line: None,
) -> Model:
    """With dev data, the epoch that scores best on it is kept, and entities' scores are calibrated on it."""
    pairs = build_fold()
    table = fold_table(pairs)
    segmenter = Segmenter(fold_words(user_words, table))

    def segment(dataset: Dataset) -> _Segmented:
        texts = Texts(fold(dataset.texts.codes, table), dataset.texts.bounds)
        bounds = np.unique(texts.bounds) if scheme.plain else training_sentences(texts, dataset.entities)
        return _Segmented(Texts(texts.codes, bounds), segmenter.segment(texts))

    corpus, held_out = [segment(part.dataset) for part in parts], list(map(segment, dev))
    if not any(len(each.sentences.codes) for each in corpus):
        raise NerlibError(f"{', '.join(part.dataset.source for part in parts)}: there is no text to train on")
    encoder = str(encoder or DEFAULT_ENCODER)
    hardware, mask = find_hardware(), make_mask(len(scheme.labels), np.float32, scheme.mask())
    with threads(workers), torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        scorer, config, vocabulary = _untrained(family, encoder, corpus, segmenter, len(scheme.labels))
        read = vocabulary.reader(segmenter)
        examples = _examples(parts, corpus, read, scheme)
        fitting = Fitting(scorer.to(hardware.device), examples, mask, hardware, _SCHEDULES[family], max_iterations)
        report(f"{family}: {fitting.epochs} epochs on {hardware}")

        judge = Judge(scheme, dev, [each.frame for each in held_out])
        best, calibration = -1.0, (1.0, 0.0)
        training: dict[str, Any] = {"family": family, "epochs": fitting.epochs, "hardware": str(hardware)}
        for epoch, loss in enumerate(fitting.run(seed), 1):
            scored = [scorer.lattice(read(*each), each.sentences.bounds, hardware, mask) for each in held_out]
            f1 = judge.f1(scored) if dev else best
            report(f"{epoch:4}  loss {loss:,.1f}" + (f"  dev {judge.measure} {100 * f1:.2f}" if dev else ""))
            if f1 >= best:
                best, weights, training["kept_epoch"] = f1, save_weights(scorer), epoch
                calibration = judge.calibration(scored) if dev and not scheme.plain else calibration
    return Model(
        scheme.labels,
        NeuralWeights(family, config, vocabulary, weights),
        fold=pairs,
        user_words=tuple(user_words),
        calibration=calibration,
        training=training | ({"encoder": encoder} if family == "bert-crf" else {}),
    )


def _untrained(
    family: str, encoder: str, corpus: Sequence[_Segmented], segmenter: Segmenter, labels: int
) -> tuple[LabelScorer, dict[str, Any], Vocabulary]:
    if family == "bert-crf":
        from nerlib.neural.bert import pretrained

        return pretrained(encoder, labels)
    vocabulary = learn_vocabulary(bilstm.COLUMNS, corpus, segmenter)
    return bilstm.BiLstm(bilstm.CONFIG, vocabulary.sizes, labels), bilstm.CONFIG, vocabulary


def _examples(
    parts: Sequence[Part], corpus: Sequence[_Segmented], read: Callable[[Texts, Words], np.ndarray], scheme: Scheme
) -> Examples:
    ids, allowed, lengths, weights = [], [], [], []
    for (dataset, weight), segmented in zip(parts, corpus, strict=True):
        path, outside = gold_labels(scheme, dataset, segmented.frame)
        # The two negative labels index the last two rows.
        choices = np.vstack([np.eye(len(outside), dtype=bool), outside, np.ones_like(outside)])
        ids.append(read(*segmented))
        allowed.append(choices[path])
        lengths.append(np.diff(segmented.sentences.bounds))
        weights.append(np.full(len(lengths[-1]), weight, np.float32))
    bounds = bounds_of(np.concatenate(lengths))
    return Examples(np.concatenate(ids), np.concatenate(allowed), bounds, np.concatenate(weights))
