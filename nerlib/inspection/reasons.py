"""Why each entity was chosen: what sets the best path above the best one that lacks the entity."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerlib.crf.encoded import Features
from nerlib.crf.lattice import Lattice
from nerlib.crf.viterbi import best_paths
from nerlib.entities.excerpts import excerpt, to_text
from nerlib.entities.scheme import END, INSIDE
from nerlib.errors import NerlibError
from nerlib.features.columns import text_frame, token_name
from nerlib.inspection.weights import Weighted, feature_weights, name_rows
from nerlib.model import Scored
from nerlib.recogniser import find_names, place_in_text
from nerlib.segment.segmenter import Words
from nerlib.tagger import Tagger
from nerlib.text.codepoints import Texts, decode_one
from nerlib.text.spans import Spans

MAX_CHARACTERS = 10_000
_NEGLIGIBLE = 1e-3


class Explanation(NamedTuple):
    """An entity. One that a rule found, or without which no path is allowed, has no rival and no reasons."""

    start: int
    end: int
    type: str
    text: str
    score: float
    by_model: bool
    rival: str | None = None  # how the best path without it reads this stretch, such as `[北京 LOC]大学`
    margin: float | None = None  # the log of how many times likelier the best path is than that one
    reasons: tuple[Weighted, ...] = ()  # largest first; they add up to the margin, and a negative one favours the rival


def explain(tagger: Tagger, text: str) -> list[Explanation]:
    if len(text) > MAX_CHARACTERS:
        raise NerlibError(f"the text has {len(text):,} characters; give at most {MAX_CHARACTERS:,} to explain")
    entities = tagger.annotate([text], scores=True)["entities"][0].as_py()
    reading = _Reading(tagger, text) if entities else None
    explanations = []
    for entity in entities:
        explanation = Explanation(**entity, by_model=entity["type"] in tagger.model.scheme.types)
        if reading and explanation.by_model:
            explanation = reading.explain(explanation)
        explanations.append(explanation)
    return explanations


class _Reading:
    """A text as the tagger's model reads it: its lattice, its features and the best path."""

    _kept: np.ndarray  # where in the text each code point is, hard line breaks being left out
    _starts: np.ndarray  # of each position, in those code points
    _ends: np.ndarray

    def __init__(self, tagger: Tagger, text: str) -> None:
        self._model, original = tagger.model, decode_one(text)
        folded, kept, _, sentence_bounds = tagger.prepare(original)
        self._kept = np.arange(len(text)) if kept is None else kept
        self._codes = original.codes[self._kept]
        sentences = Texts(folded.codes, sentence_bounds)
        words = tagger.segmenter.segment(folded)
        self._scored = tagger.recogniser.score(sentences, words)
        self._starts, self._ends = self._scored.places or (np.arange(len(self._codes)), np.arange(len(self._codes)) + 1)
        self._path = best_paths(self._scored.lattice)[0]
        self._features = _features(tagger, sentences, words)

    def explain(self, entity: Explanation) -> Explanation:
        names = find_names(self._model, self._scored, self._path)
        at = np.searchsorted(self._kept[self._ends[names.ends - 1] - 1], entity.start)
        name = names.take(np.array([at]))
        margin, rival = min(self._rivals(name), key=lambda found: found[0], default=(np.inf, self._path))
        if margin == np.inf:
            return entity
        changed = np.flatnonzero(rival != self._path)
        start, end = self._starts[min(name.starts[0], changed[0])], self._ends[max(name.ends[0] - 1, changed[-1])]
        others = place_in_text(find_names(self._model, self._scored, rival), self._scored)
        reasons = (each for each in self._reasons(rival, changed) if abs(each.weight) > _NEGLIGIBLE)
        return entity._replace(
            rival=excerpt(self._codes, start, end, others, self._model.scheme.types),
            margin=margin,
            reasons=tuple(sorted(reasons, key=lambda reason: -abs(reason.weight))),
        )

    def _rivals(self, name: Spans) -> Iterator[tuple[float, np.ndarray]]:
        """The best path with another label at each of a name's positions, or with a longer name, and its deficit."""
        (start,), (end,), (kind,) = name
        scheme, (bounds, emissions, transitions) = self._model.scheme, self._scored.lattice
        sentence = np.searchsorted(bounds, start, "right") - 1
        first, last = bounds[sentence : sentence + 2]
        steps = transitions[first:last] if len(transitions) > 1 else transitions
        lattice = Lattice(np.array([0, last - first]), emissions[first:last], steps)
        best = best_paths(lattice)[1][0]
        # Past the name's end, forbidding the labels that do not continue it makes it longer.
        stopping = np.flatnonzero((scheme.label_types != kind) | ~np.isin(scheme.roles, (INSIDE, END)))
        for position in range(start, min(end + 1, last)):
            narrowed = lattice.emissions.copy()
            narrowed[position - first, self._path[position] if position < end else stopping] = -np.inf
            labels, (score,) = best_paths(lattice._replace(emissions=narrowed))
            names = find_names(self._model, Scored(lattice), labels)
            if not ((names.starts == start - first) & (names.ends == end - first) & (names.types == kind)).any():
                yield float(best - score), np.concatenate([self._path[:first], labels, self._path[last:]])

    def _reasons(self, rival: np.ndarray, changed: np.ndarray) -> Iterator[Weighted]:
        labels, (bounds, emissions, transitions) = self._model.labels, self._scored.lattice
        weights = feature_weights(self._model)
        for at in changed:
            ours, theirs = self._path[at], rival[at]
            place = f"{self._token(at)} as {labels[ours]}, not {labels[theirs]}"
            rest = float(emissions[at, ours] - emissions[at, theirs])
            if weights and self._features:
                rows = self._features.rows[self._features.offsets[at] : self._features.offsets[at + 1]]
                leads = (weights.table[rows, ours].astype(float) - weights.table[rows, theirs]) * weights.scale
                for feature, lead in zip(name_rows(weights.index, labels, rows), leads.tolist(), strict=True):
                    yield Weighted(f"{place}: {feature}", lead)
                rest -= float(leads.sum())
            cause = "the next step's normaliser" if weights else "the network"  # Of feature models, a MEMM has one.
            yield Weighted(f"{place}: {cause}", rest)
        # Then the steps into and out of the changed positions, within sentences.
        for at in np.setdiff1d(np.union1d(changed, changed + 1), bounds):
            steps = transitions[min(at, len(transitions) - 1)]
            both = [tuple(path[at - 1 : at + 1]) for path in (self._path, rival)]
            ours, theirs = (f"{labels[before]} → {labels[after]}" for before, after in both)
            yield Weighted(
                f"{self._token(at - 1)} → {self._token(at)} as {ours}, not {theirs}",
                float(steps[both[0]] - steps[both[1]]),
            )

    def _token(self, position: int) -> str:
        return to_text(self._codes[self._starts[position] : self._ends[position]])


def _features(tagger: Tagger, sentences: Texts, words: Words) -> Features | None:
    if not (weights := feature_weights(tagger.model)):
        return None
    templates, token = weights.index.templates, token_name(weights.index.templates.unit)
    frame = text_frame(templates.rewrite(templates.unit, [token], {}), sentences, words, tagger.segmenter)
    if "0" in templates.columns:  # as in CRF++'s models
        frame.columns["0"] = frame.columns[token]
    return weights.index.encode(frame, len(tagger.model.labels)).singles
