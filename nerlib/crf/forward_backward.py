"""The sum over all paths through a lattice, and the probabilities of labels and steps."""

import math
from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.vectors import aligned_rows, exp, lanes, largest, load, maximum, splat, store, total
from nerlib.crf.lattice import Lattice, longest_sequence, step_into

# Below this, the scaled sums may have lost paths to underflow.
_SMALLEST_SAFE = 1e-20


class Posteriors(NamedTuple):
    log_totals: np.ndarray  # float64[sequences]: log Z
    marginals: np.ndarray  # [positions, width]
    steps: np.ndarray  # [0, 1 or positions, from label, width]: the probability of each step


class Workspace(NamedTuple):
    """Scratch arrays for one sequence at a time. A factor is exp(score - the greatest score beside it)."""

    factors: np.ndarray  # [length, width]
    step_factors: np.ndarray  # [1 or length, from label, width]
    back_factors: np.ndarray  # [1 or length, to label, width]
    forward: np.ndarray  # [length, width]: paths up to here, this emission included
    backward: np.ndarray  # [length, width]: paths from here, this emission left out
    onward: np.ndarray  # [length, width]: paths from here, this emission included
    scales: np.ndarray  # [length]


def posteriors(lattice: Lattice, step_rows: int = 0) -> Posteriors:
    """`step_rows` is 0 for no step probabilities, 1 for their sum over the batch, or the number of positions."""
    steps = np.zeros((step_rows, *lattice.transitions.shape[1:]), lattice.emissions.dtype)
    return Posteriors(*_posteriors(*lattice, steps), steps)


@kernel
def _posteriors(
    bounds: np.ndarray, emissions: np.ndarray, transitions: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    work = make_workspace(longest_sequence(bounds), transitions)
    log_totals = np.zeros(len(bounds) - 1, np.float64)
    marginals = np.empty(emissions.shape, emissions.dtype)
    for sequence in range(len(log_totals)):
        start, end = bounds[sequence], bounds[sequence + 1]
        if end > start:
            own_transitions, own_steps = transitions[step_into(transitions, start) :], steps[step_into(steps, start) :]
            log_totals[sequence] = forward_backward(
                emissions[start:end], own_transitions, work, marginals[start:end], own_steps, 1.0
            )
    return log_totals, marginals


@kernel
def make_workspace(length: int, transitions: np.ndarray) -> Workspace:
    steps, labels, width = transitions.shape
    rows = aligned_rows(4 * length, width, transitions.dtype).reshape(4, length, width)
    steps = min(steps, length)
    factors = aligned_rows(2 * steps * labels, width, transitions.dtype).reshape(2, steps, labels, width)
    factors[:] = 0
    return Workspace(rows[0], factors[0], factors[1], rows[1], rows[2], rows[3], np.empty(length, transitions.dtype))


@step
def forward_backward(
    emissions: np.ndarray,
    transitions: np.ndarray,
    work: Workspace,
    marginals: np.ndarray,
    steps: np.ndarray,
    weight: float,
) -> float:
    """log Z of one non-empty sequence. Fills `marginals`, and adds `weight` times each step's probability to `steps`.

    This is Rabiner's scaled recursion, which needs no logarithm in its inner loops. Where scores are so extreme that
    it underflows, the sequence is done again with logarithms.
    """
    length, width = emissions.shape
    log_total = _exponentiate(emissions, transitions, work) + _recur(length, work)
    for position in range(length):
        sums = splat(marginals, 0)
        for lane in range(0, width, lanes(marginals)):
            sums += load(work.forward, (position, lane)) * load(work.backward, (position, lane))
        through = total(sums)
        if not through > _SMALLEST_SAFE:
            return _with_logarithms(emissions, transitions, work, marginals, steps, weight)
        scale = splat(marginals, 1 / through)
        for lane in range(0, width, lanes(marginals)):
            at = (position, lane)
            store(marginals, at, load(work.forward, at) * load(work.backward, at) * scale)
            store(work.onward, at, load(work.onward, at) * scale * splat(marginals, work.scales[position] * weight))
    if len(steps):
        _add_steps(length, work, steps)
    return log_total


@inline
def _to_factors(scores: np.ndarray, factors: np.ndarray) -> float:
    top = splat(scores, -np.inf)
    for lane in range(0, len(scores), lanes(scores)):
        top = maximum(top, load(scores, lane))
    greatest = largest(top)
    for lane in range(0, len(scores), lanes(scores)):
        store(factors, lane, exp(load(scores, lane) - splat(scores, greatest)))
    return greatest


@inline
def _exponentiate(emissions: np.ndarray, transitions: np.ndarray, work: Workspace) -> float:
    """Fill the factors, and return the sum of the scores taken out of them."""
    length, labels = len(emissions), transitions.shape[1]
    taken_out = greatest = 0.0
    for position in range(length):
        taken_out += _to_factors(emissions[position], work.factors[position])
    for position in range(1, length):
        if position == 1 or len(transitions) > 1:
            into = step_into(transitions, position)
            scores, factors = transitions[into], work.step_factors[into]
            greatest = -np.inf
            for label in range(labels):
                for lane in range(0, scores.shape[1], lanes(scores)):
                    greatest = max(greatest, largest(load(scores, (label, lane))))
            for label in range(labels):
                for lane in range(0, scores.shape[1], lanes(scores)):
                    store(factors, (label, lane), exp(load(scores, (label, lane)) - splat(scores, greatest)))
                for following in range(labels):
                    work.back_factors[into, following, label] = factors[label, following]
        taken_out += greatest
    return taken_out


@inline
def _recur(length: int, work: Workspace) -> float:
    """Both recursions in one loop, so that the processor overlaps them. Returns the log of the forward total.

    forward[t] = factors[t] * (forward[t - 1] @ step_factors) * scales[t], where scales[t] = 1 / sum(forward[t - 1])
    backward[t] = (step_factors @ onward[t + 1]) / sum(onward[t + 1]), and onward[t] = factors[t] * backward[t]
    """
    factors, forward, backward, onward = work.factors, work.forward, work.backward, work.onward
    _, labels, width = work.step_factors.shape
    forward_sums = onward_sums = zero = splat(factors, 0)
    for lane in range(0, width, lanes(factors)):
        store(forward, (0, lane), load(factors, (0, lane)))
        store(backward, (length - 1, lane), splat(factors, 1))
        store(onward, (length - 1, lane), load(factors, (length - 1, lane)))
        forward_sums += load(factors, (0, lane))
        onward_sums += load(factors, (length - 1, lane))
    work.scales[0] = 1

    log_total, product = 0.0, 1.0
    for ahead in range(1, length):
        behind = length - 1 - ahead
        product *= total(forward_sums)
        if not 1e-100 < product < 1e100:
            log_total, product = log_total + math.log(product), 1.0
        forward_scale = splat(factors, 1) / splat(factors, total(forward_sums))
        onward_scale = splat(factors, 1) / splat(factors, total(onward_sums))
        work.scales[ahead] = 1 / total(forward_sums)
        before, after = forward[ahead - 1], onward[behind + 1]
        into, out_of = step_into(work.step_factors, ahead), step_into(work.step_factors, behind + 1)
        forward_sums = onward_sums = zero
        for lane in range(0, width, lanes(factors)):
            arriving = leaving = zero
            for label in range(labels):
                arriving += splat(factors, before[label]) * load(work.step_factors, (into, label, lane))
                leaving += splat(factors, after[label]) * load(work.back_factors, (out_of, label, lane))
            arriving *= forward_scale * load(factors, (ahead, lane))
            store(forward, (ahead, lane), arriving)
            store(backward, (behind, lane), leaving * onward_scale)
            leaving *= onward_scale * load(factors, (behind, lane))
            store(onward, (behind, lane), leaving)
            forward_sums += arriving
            onward_sums += leaving
    return log_total + math.log(product * total(forward_sums))


@inline
def _add_steps(length: int, work: Workspace, steps: np.ndarray) -> None:
    """P(i at t - 1, j at t) = forward[t - 1, i] * step_factors[i, j] * onward[t, j], now that `onward` is scaled."""
    _, labels, width = steps.shape
    for position in range(1, length):
        before = work.forward[position - 1]
        row, into = step_into(steps, position), step_into(work.step_factors, position)
        for lane in range(0, width, lanes(steps)):
            onward = load(work.onward, (position, lane))
            for label in range(labels):
                probability = splat(steps, before[label]) * load(work.step_factors, (into, label, lane)) * onward
                store(steps, (row, label, lane), load(steps, (row, label, lane)) + probability)


@step
def _log_add(left: float, right: float) -> float:
    top = max(left, right)
    return top if top == -np.inf else top + math.log1p(math.exp(-abs(left - right)))


@step
def _with_logarithms(
    emissions: np.ndarray,
    transitions: np.ndarray,
    work: Workspace,
    marginals: np.ndarray,
    steps: np.ndarray,
    weight: float,
) -> float:
    """The same in the log domain. Each row of `forward` is shifted by `scales` to sum to 1, which keeps it precise."""
    length, labels = len(emissions), transitions.shape[1]
    forward, backward, scales = work.forward, work.backward, work.scales
    log_total = 0.0
    for position in range(length):
        scale = -np.inf
        for label in range(labels):
            arriving = -np.inf if position else 0.0
            for before in range(labels if position else 0):
                arriving = _log_add(
                    arriving,
                    forward[position - 1, before] + transitions[step_into(transitions, position), before, label],
                )
            forward[position, label] = arriving + emissions[position, label]
            scale = _log_add(scale, forward[position, label])
        scales[position] = scale
        log_total += scale
        for label in range(labels):
            forward[position, label] -= scale if scale > -np.inf else 0
    for position in range(length - 1, -1, -1):
        following = position + 1
        for lane in range(marginals.shape[1]):
            marginals[position, lane] = 0
        for label in range(labels if log_total > -np.inf else 0):
            leaving = -np.inf if following < length else 0.0
            for after in range(labels if following < length else 0):
                onward = emissions[following, after] - scales[following] + backward[following, after]
                onward += transitions[step_into(transitions, following), label, after]
                leaving = _log_add(leaving, onward)
                if len(steps):
                    steps[step_into(steps, following), label, after] += weight * math.exp(
                        min(forward[position, label] + onward, 0)
                    )
            backward[position, label] = leaving
            marginals[position, label] = math.exp(min(forward[position, label] + leaving, 0))
    return log_total
