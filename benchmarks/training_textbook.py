"""One side of a race in `benchmarks.training`: the textbook recipe's features and penalties, from a column file."""

import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any

_PENALTIES = {"c1": 1.0, "c2": 1e-3}


def sequences(path: str) -> Iterator[list[list[str]]]:
    with open(path, encoding="utf-8") as file:
        yield from (list(rows) for filled, rows in groupby(map(str.split, file), bool) if filled)


def features(rows: list[list[str]]) -> list[list[str]]:
    padded = [["^"] * 3, *rows, ["$"] * 3]
    return [
        [f"{offset}{column}={row[column]}" for offset, row in enumerate(window) for column in range(3)]
        for window in zip(padded, padded[1:], padded[2:], strict=False)
    ]


def with_nerlib(path: str) -> None:
    import nerlib

    crf = nerlib.CRF(**_PENALTIES, all_possible_transitions=True, delta=1e-5, verbose=True, n_jobs=2)
    crf.fit(map(features, sequences(path)), ([row[-1] for row in rows] for rows in sequences(path)))


def with_crfsuite(path: str) -> None:
    import pycrfsuite

    class Trainer(pycrfsuite.Trainer):
        def on_iteration(self, log: str, info: dict[str, Any]) -> None:
            print("loss", info["loss"])

    trainer = Trainer()
    for rows in sequences(path):
        trainer.append(features(rows), [row[-1] for row in rows])
    trainer.set_params(_PENALTIES | {"feature.possible_transitions": True, "delta": 1e-7, "epsilon": 1e-9})
    trainer.train("")


if __name__ == "__main__":
    {"nerlib": with_nerlib, "python-crfsuite": with_crfsuite}[sys.argv[1]](sys.argv[2])
