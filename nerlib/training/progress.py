"""The line that each iteration prints, and early stopping."""

from dataclasses import dataclass, field

import numpy as np

from nerlib.training.dev import DevSet


@dataclass
class Progress:
    patience: int  # 0 never stops, and keeps the last weights
    lines: list[str] = field(default_factory=list)  # one for each iteration
    best_score: float = 0.0
    best_iteration: int = 0
    best_weights: np.ndarray | None = None

    def note(self, loss: float, weights: np.ndarray, dev: DevSet | None) -> str:
        """Take the weights after an iteration, and return its line."""
        iteration = len(self.lines) + 1
        line = f"iteration {iteration:<4} loss {loss:,.4f}"
        if dev:
            score = dev.f1(weights)
            line += f"  dev {dev.measure} {100 * score:.2f}"
            if self.patience and score >= self.best_score:
                self.best_score, self.best_iteration, self.best_weights = score, iteration, weights.copy()
        self.lines.append(line)
        return line

    @property
    def should_stop(self) -> bool:
        return self.best_weights is not None and len(self.lines) - self.best_iteration >= self.patience

    def choose(self, last_weights: np.ndarray) -> np.ndarray:
        return last_weights if self.best_weights is None else self.best_weights

    def outcome(self) -> str:
        if self.best_weights is None:
            return f"Finished after {len(self.lines)} iterations"
        return f"The best on dev, at {100 * self.best_score:.2f}, was iteration {self.best_iteration}"

    @property
    def iterations(self) -> int:
        """How many the chosen weights took."""
        return self.best_iteration or len(self.lines)
