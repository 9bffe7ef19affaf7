"""How sure a model is of the path and the entities that it chose."""

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.crf.forward_backward import forward_backward, make_workspace
from nerlib.crf.lattice import Lattice, longest_sequence, step_into
from nerlib.entities.scheme import END, INSIDE, Scheme
from nerlib.text.spans import Spans

_NEAREST_CERTAINTY = 1e-6


def certainty(lattice: Lattice, path: np.ndarray, spans: Spans, scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each span of `path` as a whole entity, and each sequence's lowest marginal on `path`."""
    continued_types = np.where((scheme.roles == INSIDE) | (scheme.roles == END), scheme.label_types, -1)
    return _certainty(*lattice, path, *spans, continued_types)


def calibrate(probabilities: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    return (1 / (1 + np.exp(-slope * _log_odds(probabilities) - intercept))).astype(np.float32)


def fit_calibration(probabilities: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """Platt scaling by Newton's method, drawn towards no change so that a small dev set does no harm."""
    inputs = np.stack([_log_odds(probabilities), np.ones(len(right))], axis=1)
    unchanged, pull = np.array([1.0, 0.0]), 5.0
    line = unchanged.copy()
    for _ in range(200):
        fitted = 1 / (1 + np.exp(-inputs @ line))
        gradient = inputs.T @ (fitted - right) + pull * (line - unchanged)
        curvature = (inputs.T * (fitted * (1 - fitted))) @ inputs + pull * np.eye(2)
        change = np.linalg.solve(curvature, gradient)
        line -= change / max(1, 10 * np.abs(change).max())
    return float(line[0]), float(line[1])


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities, _NEAREST_CERTAINTY, 1 - _NEAREST_CERTAINTY, dtype=np.float64)
    return np.log(clipped / (1 - clipped))


@kernel
def _certainty(
    bounds: np.ndarray, emissions: np.ndarray, transitions: np.ndarray, path: np.ndarray,
    starts: np.ndarray, ends: np.ndarray, types: np.ndarray, continued_types: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """By the chain rule: P(the first label) * P(each label | the one before) * P(the next does not extend it)."""
    longest = longest_sequence(bounds)
    work = make_workspace(longest, transitions)
    marginals = np.empty((longest, emissions.shape[1]), emissions.dtype)
    steps = np.empty((longest, transitions.shape[1], emissions.shape[1]), emissions.dtype)
    probabilities, lowest = np.empty(len(starts), np.float64), np.empty(len(bounds) - 1, np.float32)
    span = 0
    for sequence in range(len(lowest)):
        start, end = bounds[sequence], bounds[sequence + 1]
        labels, lowest[sequence] = path[start:end], 1
        if start == end:
            continue
        own_steps = steps[: end - start if span < len(starts) and starts[span] < end else 0]
        cells = own_steps.reshape(-1)
        for cell in range(len(cells)):
            cells[cell] = 0
        own_transitions = transitions[step_into(transitions, start) :]
        forward_backward(emissions[start:end], own_transitions, work, marginals[: end - start], own_steps, 1.0)
        for at in range(len(labels)):
            lowest[sequence] = min(lowest[sequence], marginals[at, labels[at]])
        while span < len(starts) and starts[span] < end:
            first, last = starts[span] - start, ends[span] - start - 1
            probability = np.float64(marginals[first, labels[first]])
            for at in range(first, last):
                probability *= steps[at + 1, labels[at], labels[at + 1]] / marginals[at, labels[at]]
            extended = 0.0
            for label in range(len(continued_types) if last + 1 < len(labels) else 0):
                extended += steps[last + 1, labels[last], label] * (continued_types[label] == types[span])
            probabilities[span] = probability * (1 - extended / marginals[last, labels[last]])
            span += 1
    return probabilities, lowest
