"""Training as `crf_learn` does: string features, any labels, and no tag scheme."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.cores import thread_count
from nerlib.crfpp.rows import as_dataset, pieces
from nerlib.errors import NerlibError
from nerlib.features.spelled import Spelled, StringIndex, StringWeights, as_in_crfpp, file_frame, spell_frame
from nerlib.features.templates import TemplateSet
from nerlib.formats.columns import Columns, split_columns
from nerlib.formats.encoding import read_text
from nerlib.memory import drain, release_memory
from nerlib.model import Model
from nerlib.training.lbfgs import LbfgsSettings
from nerlib.training.limits import require_room
from nerlib.training.unmasked import fit_unmasked, shard_size

_PATIENCE = 3  # iterations over which `eta` is measured


class LearnSettings(NamedTuple):
    """The options of `crf_learn` that have these names."""

    algorithm: str = "CRF-L2"
    cost: float = 1.0
    freq: int = 1
    maxiter: int = 100_000
    eta: float = 1e-4


def learn(
    templates: TemplateSet,
    path: str,
    settings: LearnSettings,
    *,
    threads: int | None = None,
    encoding: str | None = None,
    report: Callable[[str], None] = lambda line: None,
) -> Model:
    """Train on a column file whose last column is the label."""
    templates, threads = as_in_crfpp(templates), thread_count(threads or None)
    min_count = max(settings.freq, 1)
    with ThreadPoolExecutor(threads) as pool:
        labels, gold, parts = _read(path, encoding, threads)
        release_memory()
        sequences = sum(len(part.bounds) - 1 for part in parts)
        spelled = list(pool.map(lambda part: _spell(templates, part, path), parts))
        release_memory()
        index = StringIndex(templates, _common_strings(spelled, min_count))
        release_memory()
        # The first rows are the plain B template's transitions. It occurs once for each step, and -f applies to it too.
        trainable = np.ones((index.row_count(len(labels)), 1), bool)
        trainable[: len(labels)] = templates.has_transitions and len(gold) - sequences >= min_count
        longest = max(int(np.diff(part.bounds).max()) for part in parts)
        require_room(len(trainable), len(labels), longest if index.singles < len(index) else 1, threads, path)
        encoded = list(pool.map(lambda part: index.encode_spelled(part, len(labels)), spelled))
    del parts, spelled

    features = int(trainable.sum()) * len(labels)
    if not features:
        raise NerlibError(f"{path}: no feature occurs {settings.freq:,} times; lower -f")
    facts = {"Number of sentences": sequences, "Number of features": features, "Number of thread(s)": threads}
    for name, value in (facts | {"Freq": settings.freq, "eta": settings.eta, "C": settings.cost}).items():
        report(f"{name + ':':21}{value}")

    l1, l2 = (1 / settings.cost, 0.0) if settings.algorithm == "CRF-L1" else (0.0, 1 / (2 * settings.cost))
    objectives: list[float] = []

    def progress(iteration: int, objective: float, weights: np.ndarray) -> None:
        change = abs(1 - objective / objectives[-1]) if objectives and objectives[-1] else 1
        objectives.append(objective)
        active = np.count_nonzero(weights) if l1 else features
        report(f"iter={iteration} act={active} obj={objective:.5f} diff={change:.5f}")

    optimiser = LbfgsSettings(l1, l2, settings.maxiter, settings.eta, _PATIENCE)
    table = fit_unmasked(drain(encoded), gold, len(labels), trainable, optimiser, threads, progress)
    training = {"command": "crf_learn", **settings._asdict(), "sequences": sequences, "objective": objectives[-1]}
    return Model(labels, StringWeights(index, table.copy()), constrained=False, training=training)


def _read(path: str, encoding: str | None, threads: int) -> tuple[tuple[str, ...], np.ndarray, list[Columns]]:
    """The labels in CRF++'s order, each row's label, and the other columns in shards."""
    file = split_columns(read_text(path, encoding), path)
    if len(file.columns) < 2:
        found = "one column" if file.columns else "no rows"
        raise NerlibError(f"{path}: {found}; give a token and its label on each line, parted by a space or a tab")
    *columns, tags = file.columns
    labels = tags.unique().sort()
    parts = pieces(file._replace(columns=columns), shard_size(len(tags), threads))
    return tuple(labels.to_pylist()), pc.index_in(tags, labels).to_numpy(), list(parts)


def _spell(templates: TemplateSet, part: Columns, source: str) -> Spelled:
    frame = file_frame(templates, as_dataset(part, source))
    if frame is None:
        raise NerlibError(
            f"{source}: the template uses column {', '.join(templates.columns)}, but the columns before the label "
            f"are 0 to {len(part.columns) - 1}; mend the template"
        )
    return spell_frame(templates, frame)


def _common_strings(parts: Sequence[Spelled], min_count: int) -> pa.LargeStringArray:
    """Those of U templates, then those of B templates; the commonest first, as training then misses the cache less."""
    numbered = pa.concat_arrays([part.strings for part in parts]).dictionary_encode()
    counts = np.bincount(numbered.indices.to_numpy(), np.concatenate([part.counts() for part in parts]))
    is_pair = np.asarray(pc.starts_with(numbered.dictionary, "B"))
    order = np.lexsort([-counts, is_pair])
    return numbered.dictionary.take(order[counts[order] >= min_count])
