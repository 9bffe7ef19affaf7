"""The text that `crf_test` prints, in CRF++'s layout."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.features.strings import Bytes, as_bytes
from nerlib.formats.columns import Columns

_TAB, _NEWLINE, _SPACE, _HASH, _SLASH, _POINT, _DIGIT_0 = b"\t\n #/.0"
_DECIMALS = 6
_PROBABILITY_BYTES = len("/0.") + _DECIMALS
_HEADING_BYTES = 32


class Labelling(NamedTuple):
    paths: np.ndarray  # int32[n, rows]
    probabilities: np.ndarray  # float64[sequences, n]; negative where a sequence has no more paths
    marginals: np.ndarray  # float64[rows, width], if they are to be printed


def format_rows(
    file: Columns, labels: pa.LargeStringArray, labelling: Labelling, verbosity: int, ranked: bool
) -> np.ndarray:
    """UTF-8 bytes. With `ranked`, each path's heading has its rank."""
    cells, names = as_bytes(pa.concat_arrays(file.columns)), as_bytes(labels)
    label_bytes = int(np.diff(names.offsets).max()) + _PROBABILITY_BYTES + 1
    row_bytes = len(file.columns) + label_bytes * (1 + len(labels) * (verbosity > 1))
    size = cells.offsets[-1] + len(file.lines) * row_bytes + len(file.bounds) * _HEADING_BYTES
    text = np.empty(size * len(labelling.paths), np.uint8)
    return text[: _format(file.bounds, cells, names, labelling, verbosity, ranked, text)]


@kernel
def _format(
    bounds: np.ndarray, cells: Bytes, names: Bytes, labelling: Labelling, verbosity: int, ranked: bool, text: np.ndarray
) -> int:
    """`cells` has each column in turn."""
    paths, probabilities, marginals = labelling
    at = ZERO
    for sequence in range(len(probabilities)):
        for rank in range(len(paths)):
            if probabilities[sequence, rank] < 0:
                break
            if ranked or verbosity:
                at = _heading(text, at, rank if ranked else -1, probabilities[sequence, rank])
            for row in range(bounds[sequence], bounds[sequence + 1]):
                for cell in range(row, len(cells.offsets) - 1, paths.shape[1]):
                    at = _byte(text, _string(text, at, cells, cell), _TAB)
                at = _string(text, at, names, paths[rank, row])
                if verbosity:
                    at = _probability(text, _byte(text, at, _SLASH), marginals[row, paths[rank, row]])
                for label in range(len(names.offsets) - 1 if verbosity > 1 else 0):
                    at = _string(text, _byte(text, at, _TAB), names, label)
                    at = _probability(text, _byte(text, at, _SLASH), marginals[row, label])
                at = _byte(text, at, _NEWLINE)
            at = _byte(text, at, _NEWLINE)
    return at


@step
def _heading(text: np.ndarray, at: int, rank: int, probability: float) -> int:
    at = _byte(text, _byte(text, at, _HASH), _SPACE)
    if rank >= 0:
        digits = 1
        while rank >= 10**digits:
            digits += 1
        at = _byte(text, _digits(text, at, rank, digits), _SPACE)
    return _byte(text, _probability(text, at, probability), _NEWLINE)


@inline
def _byte(text: np.ndarray, at: int, byte: int) -> int:
    text[np.uint64(at)] = byte
    return at + 1


@inline
def _string(text: np.ndarray, at: int, strings: Bytes, index: int) -> int:
    start, end = strings.offsets[np.uint64(index)], strings.offsets[np.uint64(index + 1)]
    while start < end:  # Cells are a few bytes long, and a `for` loop would be vectorised for long ones.
        at, start = _byte(text, at, strings.data[np.uint64(start)]), start + 1
    return at


@inline
def _digits(text: np.ndarray, at: int, number: int, digits: int) -> int:
    rest = np.uint64(number)
    for digit in range(digits):
        _byte(text, at + digits - 1 - digit, _DIGIT_0 + int(rest % np.uint64(10)))
        rest //= np.uint64(10)
    return at + digits


@inline
def _probability(text: np.ndarray, at: int, probability: float) -> int:
    scaled = int(probability * 10**_DECIMALS + 0.5)
    at = _byte(text, _digits(text, at, scaled // 10**_DECIMALS, 1), _POINT)
    return _digits(text, at, scaled, _DECIMALS)
