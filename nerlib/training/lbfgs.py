"""L-BFGS as a resumable step, with OWL-QN (Andrew and Gao 2007) for the L1 penalty.

It minimises loss + l1 * |w| + l2 * w^2. The caller evaluates the loss at `point`, calls `advance`, and repeats.
"""

import math
from typing import NamedTuple

import numpy as np

_HISTORY = 6
_SUFFICIENT_DECREASE = 1e-4
_MOST_TRIES = 20


class LbfgsSettings(NamedTuple):
    l1: float = 0.0
    l2: float = 0.0
    max_iterations: int = 500
    tolerance: float = (
        1e-5  # stop when the objective falls by less than this share an iteration, over `patience` of them
    )
    patience: int = 5


class Lbfgs:
    def __init__(self, start: np.ndarray, scales: np.ndarray, settings: LbfgsSettings) -> None:
        """`scales` guesses the inverse of the objective's curvature in each weight; a 0 keeps that weight fixed."""
        self.settings, self._scales = settings, scales
        self.weights = start  # the best so far
        self.point = start.copy()  # where to evaluate next
        self.objectives: list[float] = []  # at the start and after each iteration
        self.done = False
        self._history: list[tuple[np.ndarray, np.ndarray, float]] = []
        self._gradient = self._slope = self._direction = start
        self._step, self._tries = 1.0, 0

    @property
    def iterations(self) -> int:
        return max(len(self.objectives) - 1, 0)

    def advance(self, loss: float, gradient: np.ndarray) -> bool:
        """Take the unpenalised loss and gradient at `point`. Returns whether `point` became the new `weights`."""
        l1, l2, max_iterations, tolerance, patience = self.settings
        objective = loss + l1 * np.abs(self.point).sum() + l2 * (self.point @ self.point)
        moved = self.point - self.weights
        if self.objectives and not objective <= self.objectives[-1] + _SUFFICIENT_DECREASE * (self._slope @ moved):
            self._step, self._tries = self._step / 2, self._tries + 1
            self.done = self._tries >= _MOST_TRIES
            self._move()
            return False

        gradient = gradient + 2 * l2 * self.point
        if self.objectives and (curvature := moved @ (change := gradient - self._gradient)) > 0:
            self._history = [*self._history[1 - _HISTORY :], (moved, change, curvature)]
        self.weights, self._gradient = self.point, gradient
        self.objectives.append(float(objective))
        self._slope = _steepest_slope(self.weights, gradient, l1) if l1 else gradient
        self._direction = self._descend()
        fall = -(self._slope @ self._direction)
        stalled = self.iterations >= patience and self.objectives[
            -1 - patience
        ] - objective <= patience * tolerance * abs(objective)
        self.done = stalled or self.iterations >= max_iterations or not fall > 0
        self._step, self._tries = (
            1.0 if self._history or self.done else min(1.0, objective / fall, 1 / math.sqrt(fall) * 10),
            0,
        )
        self._move()
        return True

    def _descend(self) -> np.ndarray:
        """The two-loop recursion."""
        direction, shares = -self._slope, []
        for moved, change, curvature in reversed(self._history):
            shares.append(moved @ direction / curvature)
            direction -= shares[-1] * change
        direction *= self._scales
        if self._history:
            _, change, curvature = self._history[-1]
            direction *= curvature / (change @ (self._scales * change))
        for moved, change, curvature in self._history:
            direction += (shares.pop() - change @ direction / curvature) * moved
        if self.settings.l1:
            direction[direction * self._slope >= 0] = 0
        return direction

    def _move(self) -> None:
        self.point = self.weights + self._step * self._direction
        if self.settings.l1:
            self.point[self.point * self.weights < 0] = 0


def _steepest_slope(weights: np.ndarray, gradient: np.ndarray, l1: float) -> np.ndarray:
    """The subgradient nearest to zero."""
    return np.where(weights != 0, gradient + l1 * np.sign(weights), gradient - np.clip(gradient, -l1, l1))
