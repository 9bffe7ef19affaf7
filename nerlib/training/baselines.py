"""The CRF's relatives, as other ways to fill its table of weights.

Each learns from a position at a time, so two choices tell them apart:

                               weights counted    weights fitted
    the position's features    naive Bayes        maximum entropy
    and the previous label     HMM                MEMM
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np

from nerlib.cores import thread_count
from nerlib.crf.encoded import Features
from nerlib.crf.lattice import make_mask
from nerlib.entities.scheme import Scheme
from nerlib.errors import NerlibError
from nerlib.features.columns import token_name
from nerlib.features.counting import merge_counts
from nerlib.features.memm import MemmWeights
from nerlib.features.templates import Family, TemplateSet, parse_templates, read_templates
from nerlib.features.weights import TemplateWeights
from nerlib.model import Model
from nerlib.segment.dictionary import UserWord
from nerlib.text.fold import build_fold
from nerlib.training import shrink
from nerlib.training.defaults import is_large
from nerlib.training.examples import Part, Preparer, deal
from nerlib.training.gradient import Shard
from nerlib.training.lbfgs import LbfgsSettings
from nerlib.training.limits import require_room
from nerlib.training.survey import sources, survey
from nerlib.training.threads import fit_lbfgs

_BIAS = Family(("Ubias",), ())  # the feature that every position has
_UNKNOWN = ~0  # as a shard's label
_SMOOTHING = 1.0  # Each feature gets this many more occurrences, shared among the labels as the corpus is.
_NEVER = 1e-30  # the count of a label that does not occur
_SHARDS = 4


def train_baseline(
    family: str,
    parts: Sequence[Part],
    scheme: Scheme,
    templates: TemplateSet | None = None,
    *,
    l1: float | None = None,
    l2: float | None = None,
    max_iterations: int | None = None,
    workers: int | None = None,
    report: Callable[[str], None] = lambda line: None,
    user_words: Sequence[UserWord] = (),
) -> Model:
    """A model of the family hmm, memm, maxent or naive-bayes. Without `templates`, it observes the token alone."""
    counted, chained = family in ("hmm", "naive-bayes"), family in ("hmm", "memm")
    if counted and (l1 or l2 or max_iterations):
        raise NerlibError(f"--family {family} only counts; leave out --l1, --l2 and --max-iterations")
    surveys, threads, labels = [survey(*part) for part in parts], thread_count(workers), len(scheme.labels)
    if templates is None:
        unit = read_templates(surveys[0].template).unit
        templates = parse_templates(f"unit: {unit}\nU00:%x[0,{token_name(unit)}]", family)
    templates = _with_bias(templates, family)

    preparer, dealt = Preparer(templates, scheme, build_fold(), tuple(user_words)), deal(parts, _SHARDS)
    with ThreadPoolExecutor(threads) as pool:
        found = list(pool.map(preparer.count, chain(*dealt)))
        index, counts = merge_counts(found, min_count=2 if is_large(surveys) else 1)
        shape = index.row_count(labels), labels
        require_room(*shape, 1, threads, sources(surveys), "online" if counted else "lbfgs")
        shards = list(pool.map(lambda shard: _unlink(preparer.encode(shard, index), chained), dealt))
    report(f"{len(index):,} features, {labels} labels; family {family}")

    training: dict[str, Any] = {"family": family}
    if counted:
        table = _count_weights(shards, shape, labels + index.first_features[templates.families.index(_BIAS)])
    else:
        settings = LbfgsSettings(l1 or 0.0, 0.1 if l1 is None and l2 is None else l2 or 0.0, max_iterations or 100)
        training |= {"l1": settings.l1, "l2": settings.l2, "max_iterations": settings.max_iterations}
        table = _fit_weights(shards, shape, settings, threads, report)
    weights = shrink.prune(TemplateWeights(index, table.astype(np.float32)), counts)
    network = MemmWeights(weights) if family == "memm" else weights
    return Model(scheme.labels, network, fold=preparer.fold, user_words=preparer.user_words, training=training)


def _with_bias(templates: TemplateSet, family: str) -> TemplateSet:
    if any(each.scores_pairs for each in templates.families):
        raise NerlibError(f"--family {family} takes no B template with cells; remove those lines, or train a CRF")
    return templates if _BIAS in templates.families else parse_templates(f"{templates.text}\n{_BIAS.pieces[0]}", family)


def _unlink(shard: Shard, chained: bool) -> Shard:
    """If `chained`, the previous label's row of transitions becomes one of each position's features.

    A position that needs an unknown label is unknown. One that is O or of a type that its file does not mark is O.
    """
    labels = np.where(shard.labels == _UNKNOWN, _UNKNOWN, np.maximum(shard.labels, 0)).astype(np.int32)
    bounds, (offsets, rows, values), _ = shard.encoded
    if chained:
        follows = np.ones(len(offsets), bool)
        follows[bounds] = False
        after = np.flatnonzero(follows)
        previous = labels[after - 1]
        rows = np.insert(rows, offsets[after], np.maximum(previous, 0))
        offsets = offsets + np.cumsum(follows) - follows
        labels[after[previous == _UNKNOWN]] = _UNKNOWN
    return shard._replace(encoded=shard.encoded._replace(singles=Features(offsets, rows, values)), labels=labels)


def _count_weights(shards: Sequence[Shard], shape: tuple[int, int], bias_row: int) -> np.ndarray:
    """log P(label) for the bias, and log(P(label | feature) / P(label)) for the rest.

    By Bayes' rule that is log P(feature | label), less a term that is the same for all labels; and it is 0 for a
    feature that was never seen. The bias and the previous label's weight add up to log P(label | previous label).
    """
    counts = np.zeros(shape)
    for (bounds, (offsets, rows, _), _), labels, _, weights in shards:
        sizes, amounts = np.diff(offsets), np.repeat(weights, np.diff(bounds)) * (labels != _UNKNOWN)
        np.add.at(counts, (rows, np.repeat(labels, sizes)), np.repeat(amounts, sizes))
    priors = (counts[bias_row] + _NEVER) / (counts[bias_row] + _NEVER).sum()
    table = np.log((counts / priors + _SMOOTHING) / (counts.sum(axis=1, keepdims=True) + _SMOOTHING))
    table[bias_row] = np.log(priors)
    return table


def _fit_weights(
    shards: Sequence[Shard],
    shape: tuple[int, int],
    settings: LbfgsSettings,
    threads: int,
    report: Callable[[str], None],
) -> np.ndarray:
    """Logistic regression, which is a CRF with no mask whose transitions stay zero.

    Those are put before the table, as its own first rows are features here. The shards' rows are moved to match.
    """
    rows, labels = shape
    for shard in shards:
        shard.encoded.singles.rows[:] += labels

    def progress(iteration: int, objective: float, _: np.ndarray) -> None:
        report(f"iteration {iteration:<4} loss {objective:,.4f}")

    start, mask = np.zeros((labels + rows, labels), np.float32), make_mask(labels, np.float64)
    trainable = np.arange(len(start))[:, np.newaxis] >= labels
    return fit_lbfgs(shards, start, mask, settings, trainable=trainable, workers=threads, report=progress)[labels:]
