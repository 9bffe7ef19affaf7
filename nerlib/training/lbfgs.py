"""L-BFGS as a resumable step, with OWL-QN (Andrew and Gao 2007) for the L1 penalty.

It minimises loss + l1 * |w| + l2 * w^2. The caller evaluates the loss at `point`, calls `advance`, and repeats.
The direction comes from inner products alone (Byrd, Nocedal and Schnabel 1994), so an iteration reads the history
twice, in pieces that threads share. The pieces are fixed, so the result does not depend on the threads.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nerlib.compiled.halves import load_halves, store_halves
from nerlib.compiled.kernels import inline, kernel
from nerlib.compiled.vectors import VECTOR_BYTES, if_greater, lanes, load, load_like, maximum, splat, store, total
from nerlib.crf.encoded import flat_table, flatten, table_rows

_SHORT_HISTORY, _LONG_HISTORY = 6, 14  # A long one saves a fifth of the iterations, which pays while weights are few.
_FEW_WEIGHTS = 1_500_000
_SUFFICIENT_DECREASE = 1e-4
_MOST_TRIES = 10
_BLOCK = 2048  # weights whose working copies stay in the first-level cache
_PIECE = 64 * _BLOCK  # weights that a thread takes at a time


class LbfgsSettings(NamedTuple):
    l1: float = 0.0
    l2: float = 0.0
    max_iterations: int = 500
    tolerance: float = 1e-5  # Stop when the objective falls by less than this share an iteration,
    patience: int = 5  # over this many of them.


class Vectors(NamedTuple):
    """Flat tables: float32, and the history in bfloat16, which is precise enough to steer by."""

    weights: np.ndarray  # the best so far
    point: np.ndarray  # where to evaluate next
    gradient: np.ndarray  # at `weights`, with the L2 penalty's
    scales: np.ndarray  # D: a guess at the inverse of the curvature; a 0 keeps that weight fixed
    moves: np.ndarray  # S[slot]: how the weights changed in an iteration
    changes: np.ndarray  # Y[slot]: how the gradient did


@dataclass
class Lbfgs:
    settings: LbfgsSettings
    labels: int
    vectors: Vectors
    anchor: np.ndarray | None  # what `vectors.weights` and `vectors.point` are measured from
    penalty: float  # at `point`
    products: np.ndarray  # [2, slot, slot]: S Y' and Y D Y'
    shares: np.ndarray  # [2, slot]: the direction is -(spread * D (slope - shares[0] Y) + shares[1] S)
    spread: float = 1.0
    slots: list[int] = field(default_factory=list)  # those in use, oldest first
    objectives: list[float] = field(default_factory=list)  # at the start and after each iteration
    step: float = 0.0
    tries: int = 0
    promised: float = 0.0  # the change in the objective at `point`, were it linear
    done: bool = False

    @classmethod
    def starting_at(
        cls, start: np.ndarray, scales: np.ndarray, settings: LbfgsSettings, *, anchored: bool = False
    ) -> "Lbfgs":
        """`scales` broadcasts to `start[rows, labels]`. If `anchored`, the penalty is on the distance from `start`."""
        weights, point, gradient = (flat_table(len(start), start.shape[1], np.float32) for _ in range(3))
        if not anchored:
            table_rows(weights, start.shape[1])[:] = table_rows(point, start.shape[1])[:] = start
        slots = _LONG_HISTORY if start.size < _FEW_WEIGHTS else _SHORT_HISTORY
        history = np.zeros((2, slots, len(weights)), np.uint16)
        vectors = Vectors(weights, point, gradient, flatten(np.broadcast_to(scales, start.shape), np.float32), *history)
        settings = settings._replace(l1=float(settings.l1), l2=float(settings.l2))
        anchor = flatten(start, np.float32) if anchored else None
        penalty = _penalty(point, 0, _whole_vectors(point), settings.l1, settings.l2)
        return cls(
            settings, start.shape[1], vectors, anchor, penalty, np.zeros((2, slots, slots)), np.zeros((2, slots))
        )

    @property
    def iterations(self) -> int:
        return max(len(self.objectives) - 1, 0)

    @property
    def shape(self) -> tuple[int, int]:
        return len(table_rows(self.vectors.weights, self.labels)), self.labels

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(each.nbytes for each in self.vectors)

    @property
    def weights(self) -> np.ndarray:
        """The best so far, as [rows, labels]."""
        return table_rows(self._from_anchor(self.vectors.weights), self.labels)

    @property
    def point(self) -> np.ndarray:
        """Where to evaluate next, as a flat table."""
        return self._from_anchor(self.vectors.point)

    def advance(self, loss: float, gradient: np.ndarray, pool: Executor) -> bool:
        """Take the unpenalised loss and float64 gradient at `point`, and leave the latter zeroed.

        Returns whether `point` became the new `weights`.
        """
        objective = loss + self.penalty
        rise = objective - self.objectives[-1] if self.objectives else 0.0
        accepted = rise <= _SUFFICIENT_DECREASE * self.promised
        if accepted:
            self.objectives.append(float(objective))
            self._turn(gradient, pool)
        else:
            lowest = self.promised / (2 * (self.promised - rise))  # of the parabola through what is known
            self.step *= min(lowest, 0.5) if lowest > 0.1 else 0.1
            self.tries += 1
        sums = self._in_pieces(pool, _move, gradient, self.shares, self.spread, self.step)
        self.penalty, self.promised = map(float, sums)
        self.done = self.tries >= _MOST_TRIES or not self.promised < 0 or self._has_converged()
        return accepted

    def _from_anchor(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.anchor is None else self.anchor + weights

    def _has_converged(self) -> bool:
        _, _, max_iterations, tolerance, patience = self.settings
        recent = self.objectives[-1 - patience :]
        stalled = len(recent) > patience and recent[0] - recent[-1] <= patience * tolerance * abs(recent[-1])
        return stalled or self.iterations >= max_iterations

    def _turn(self, gradient: np.ndarray, pool: Executor) -> None:
        """Move to `point`, remember the step, and choose the next direction."""
        unused = [slot for slot in range(len(self.vectors.moves)) if slot not in self.slots]
        newest = unused[0] if unused else self.slots.pop(0)
        sums = self._in_pieces(pool, _absorb, gradient, newest)
        (move_slope, change_slope, move_change, change_change), steepness = sums[:-1].reshape(4, -1), sums[-1]
        self.products[0, :, newest] = move_change
        self.products[1, :, newest] = self.products[1, newest] = change_change
        if move_change[newest] > 0 and change_change[newest] > 0:
            self.slots.append(newest)
        self.shares[:], self.step, self.tries = 0, 1.0, 0
        if not (slots := self.slots):
            self.spread = float(min(1, self.objectives[-1] / steepness)) if steepness else 0.0
            return
        curvatures, sizes = self.products[:, slots][:, :, slots]
        upper = np.triu(curvatures)
        self.spread = float(curvatures[-1, -1] / sizes[-1, -1])
        first = np.linalg.solve(upper, move_slope[slots])
        second = np.linalg.solve(
            upper.T, upper.diagonal() * first - self.spread * (change_slope[slots] - sizes @ first)
        )
        self.shares[:, slots] = first, second

    def _in_pieces(self, pool: Executor, work: Callable[..., Any], *arguments: Any) -> np.ndarray:
        size = _whole_vectors(self.vectors.weights)

        def run(start: int) -> np.ndarray:
            return work(self.vectors, start, min(start + _PIECE, size), *self.settings[:2], *arguments)

        return np.sum(list((pool.map if size > _PIECE else map)(run, range(0, size, _PIECE))), axis=0)


def _whole_vectors(table: np.ndarray) -> int:
    """The length that kernels work on. What it leaves out is part of the table's slack."""
    return len(table) - len(table) % VECTOR_BYTES


@inline
def _slope(vectors: Vectors, at: int, l1: float) -> Any:
    """The subgradient nearest to zero."""
    weights, gradient = load(vectors.weights, at), load(vectors.gradient, at)
    zero, pull = splat(vectors.weights, 0), splat(vectors.weights, l1)
    at_zero = maximum(gradient - pull, zero) - maximum(zero - gradient - pull, zero)
    return if_greater(weights, zero, gradient + pull, if_greater(zero, weights, gradient - pull, at_zero))


@kernel
def _absorb(vectors: Vectors, start: int, end: int, l1: float, l2: float, found: np.ndarray, newest: int) -> np.ndarray:
    """Make `point` the weights. Returns S slope, Y D slope, S Y[newest] and Y D Y[newest], then slope D slope."""
    weights, point, gradient, scales, moves, changes = vectors
    slopes, sums = np.empty(_BLOCK, np.float32), np.zeros(4 * len(moves) + 1)
    zero = splat(weights, 0)
    for block in range(start, end, _BLOCK):
        block_end, steepness = min(block + _BLOCK, end), zero
        for at in range(block, block_end, lanes(weights)):
            move = load(point, at) - load(weights, at)
            new = load_like(found, at, zero) + splat(weights, 2 * l2) * load(point, at)
            change = new - load(gradient, at)
            if l1:
                # Weights that stay at zero are no part of the problem that the history describes.
                change = if_greater(move * move + load(point, at) * load(point, at), zero, change, zero)
            store_halves(moves, (newest, at), move)
            store_halves(changes, (newest, at), change)
            store(weights, at, load(point, at))
            store(gradient, at, new)
            slope = _slope(vectors, at, l1)
            store(slopes, at - block, slope)
            steepness += slope * slope * load(scales, at)
        sums[-1] += total(steepness)
        for slot in range(len(moves)):
            move_slope = change_slope = move_change = change_change = zero
            for at in range(block, block_end, lanes(weights)):
                move, scaled = load_halves(moves, (slot, at)), load_halves(changes, (slot, at)) * load(scales, at)
                move_slope += move * load(slopes, at - block)
                change_slope += scaled * load(slopes, at - block)
                move_change += move * load_halves(changes, (newest, at))
                change_change += scaled * load_halves(changes, (newest, at))
            for kind, product in enumerate((move_slope, change_slope, move_change, change_change)):
                sums[kind * len(moves) + slot] += total(product)
    return sums


@kernel
def _move(
    vectors: Vectors, start: int, end: int, l1: float, l2: float,
    found: np.ndarray, shares: np.ndarray, spread: float, step: float,
) -> tuple[float, float]:  # fmt: skip
    """Set `point`, and zero `found`. Returns the penalty there, and the slope times the move."""
    weights, point, _, scales, moves, changes = vectors
    zero, penalty, promised = splat(weights, 0), 0.0, 0.0
    for block in range(start, end, _BLOCK):
        block_end, falls = min(block + _BLOCK, end), zero
        for at in range(block, block_end, lanes(weights)):
            uphill = slope = _slope(vectors, at, l1)
            for slot in range(len(moves)):
                uphill -= splat(weights, shares[0, slot]) * load_halves(changes, (slot, at))
            uphill *= splat(weights, spread) * load(scales, at)
            for slot in range(len(moves)):
                uphill += splat(weights, shares[1, slot]) * load_halves(moves, (slot, at))
            old = load(weights, at)
            new = old - splat(weights, step) * uphill
            if l1:
                # A weight stops at zero, and leaves it only downhill.
                side = if_greater(old * old, zero, old, zero - slope)
                new = if_greater(new * side, zero, new, zero)
            store(point, at, new)
            falls += slope * (new - old)
        for at in range(block, block_end, lanes(found)):
            store(found, at, splat(found, 0))
        promised += total(falls)
        penalty += _penalty(point, block, block_end, l1, l2)
    return penalty, promised


@kernel
def _penalty(point: np.ndarray, start: int, end: int, l1: float, l2: float) -> float:
    doubles = np.empty(0)
    sums = zero = splat(doubles, 0)
    for at in range(start, end, lanes(doubles)):
        weight = load_like(point, at, zero)
        sums += splat(doubles, l1) * maximum(weight, zero - weight) + splat(doubles, l2) * weight * weight
    return total(sums)
