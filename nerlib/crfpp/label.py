"""Labelling a column file as `crf_test` does."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import nerlib
from nerlib.cores import thread_count
from nerlib.crf.forward_backward import posteriors
from nerlib.crf.nbest import n_best_paths
from nerlib.crf.viterbi import best_paths
from nerlib.crfpp.layout import Labelling, format_rows
from nerlib.crfpp.rows import RowScorer, pieces
from nerlib.dataset import UNKNOWN_TAG
from nerlib.decoding import FREE, pin_labels
from nerlib.errors import NerlibError
from nerlib.formats.columns import Columns
from nerlib.model import Model

_PIECE_BYTES = 1 << 25  # about what one piece's lattice or text may take
_MOST_THREADS = 8


class Labeller:
    """`nbest` is 0 for the best path with no rank. With `pinned`, the last column has a label to keep, or `?`."""

    def __init__(self, model: Model, source: str, *, verbosity: int = 0, nbest: int = 0, pinned: bool = False) -> None:
        self._scorer = RowScorer(model, lambda: nerlib.Tagger(model, source=source))
        self._labels = pa.array(model.labels, pa.large_string())
        self._verbosity, self._nbest, self._pinned = verbosity, nbest, pinned
        # A row takes a float64 for each label, with padding; or for each pair, if the model has B templates with cells.
        labels, index = len(model.labels), getattr(model.network, "index", None)
        lattice_bytes = 8 * (labels + 32) * (labels if index and index.singles < len(index) else 1)
        text_bytes = 32 * max(nbest, 1) * (labels if verbosity > 1 else 1)
        self._piece_rows = max(_PIECE_BYTES // max(lattice_bytes, text_bytes), 1)

    def label(self, file: Columns, source: str) -> Iterator[np.ndarray]:
        """The output's bytes, a piece at a time."""
        threads = min(thread_count(None), _MOST_THREADS)
        waiting: deque[Future[np.ndarray]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for piece in pieces(file, self._piece_rows):
                waiting.append(pool.submit(self._label, piece, source))
                if len(waiting) > threads:
                    yield waiting.popleft().result()
            yield from map(Future.result, waiting)

    def _label(self, file: Columns, source: str) -> np.ndarray:
        if self._pinned:
            pins = self._pins(file, source)
            lattice = pin_labels(self._scorer.lattice(file._replace(columns=file.columns[:-1]), source), pins)
        else:
            lattice = self._scorer.lattice(file, source)
        if self._nbest:
            paths, scores = n_best_paths(lattice, self._nbest)
        else:
            path, score = best_paths(lattice)
            paths, scores = path[np.newaxis], score[:, np.newaxis]
        if (impossible := scores[:, 0] == -np.inf).any():
            raise NerlibError(
                f"{source}, line {file.lines[file.bounds[impossible.argmax()]]}: no labelling of this sequence obeys "
                "both its pins and the tag scheme; change or remove a pin"
            )
        probabilities, marginals = np.zeros_like(scores), np.empty((0, 0))
        if self._nbest or self._verbosity:
            log_totals, marginals, _ = posteriors(lattice)
            probabilities = np.where(scores > -np.inf, np.exp(np.minimum(scores - log_totals[:, np.newaxis], 0)), -1)
        labelling = Labelling(paths, probabilities, marginals.astype(np.float64, copy=False))
        return format_rows(file, self._labels, labelling, self._verbosity, self._nbest > 0)

    def _pins(self, file: Columns, source: str) -> np.ndarray:
        if len(file.columns) < 2:
            raise NerlibError(f"{source}: one column; add a column for the pins, with a label or {UNKNOWN_TAG} in it")
        tags = file.columns[-1]
        pins = pc.index_in(tags, self._labels).fill_null(FREE).to_numpy()
        wrong = (pins == FREE) & np.asarray(pc.not_equal(tags, UNKNOWN_TAG))
        if wrong.any():
            raise NerlibError(
                f"{source}, line {file.lines[wrong.argmax()]}: cannot pin {tags[int(wrong.argmax())].as_py()!r}; "
                f"end each row with {UNKNOWN_TAG} or one of {', '.join(self._labels.to_pylist())}"
            )
        return pins
