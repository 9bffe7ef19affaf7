"""Making one list of entities out of those that the model, the grammar and the gazetteer find."""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, kernel
from nerlib.compiled.pinned import Pinned
from nerlib.entities.automaton import Automaton, find_matches
from nerlib.entities.gazetteer import Gazetteer, find_listed
from nerlib.text.characters import among, character_set
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans, empty_spans, first_spans, put_span

_BLANKS = character_set("".join(chr(code) for code in range(0x3001) if chr(code).isspace()) + "\0\u200b\ufeff")
# When a span displaces another. With Python's own True and False, numba would compile `_overlay` for each.
_IF_IT_HOLDS, _ALWAYS = np.True_, np.False_


class Rules(NamedTuple):
    """Types are numbered through the model's, the grammar's, the gazetteer's and, last, those of markup."""

    grammar: Pinned[Automaton]
    ruled: np.ndarray  # bool, by the grammar's own numbers: the types that it may set against the model's names
    gazetteer: Pinned[Gazetteer] | None
    match_anywhere: bool  # whether the gazetteer's names may start and end inside a word
    first_numeric: int
    first_listed: int
    first_markup: int
    wanted: np.ndarray  # bool, by type


@kernel
def combine(pinned: Pinned[Rules], texts: Texts, names: Spans, markup: Spans, word_starts: np.ndarray) -> Spans:
    """The wanted entities in folded texts.

    A numeric expression displaces the model's `names` only by holding them whole. The gazetteer wins over both, and
    markup over everything.
    """
    rules, found = pinned.tables, names
    if rules.ruled.any():
        numeric = _tidy(find_matches(rules.grammar, texts), texts.codes, rules.ruled)
        found = _overlay(found, numeric, rules.first_numeric, _IF_IT_HOLDS)
    found = _with_listed(found, rules.gazetteer, rules, texts, word_starts)
    return _tidy(_overlay(found, markup, rules.first_markup, _ALWAYS), texts.codes, rules.wanted)


@kernel
def _with_listed(
    found: Spans, gazetteer: Pinned[Gazetteer] | None, rules: Rules, texts: Texts, word_starts: np.ndarray
) -> Spans:
    """A function of its own, as numba leaves out the code that an argument of None never reaches."""
    if gazetteer is None:
        return found
    edges = np.full(len(texts.codes) + 1, rules.match_anywhere)
    edges[-1] = True
    for start in word_starts:
        edges[start] = True
    return _overlay(found, find_listed(gazetteer, texts, edges), rules.first_listed, _ALWAYS)


@kernel
def _overlay(first: Spans, second: Spans, type_offset: int, must_hold: np.bool_) -> Spans:
    """Both lists in one, with `type_offset` added to the second's types.

    Where two spans overlap, the second wins; with `must_hold`, only if it wholly holds the first and is longer.
    """
    if not len(second.starts):
        return first
    starts, ends, types = first
    merged = empty_spans(len(starts) + len(second.starts))
    count = taken = ZERO
    for span in range(len(second.starts)):
        start, end = second.starts[span], second.ends[span]
        while taken < len(starts) and ends[taken] <= start:
            count = put_span(merged, count, starts[taken], ends[taken], types[taken])
            taken += 1
        after, wins = taken, True
        while after < len(starts) and starts[after] < end:
            held = start <= starts[after] and ends[after] <= end and ends[after] - starts[after] < end - start
            wins &= held or not must_hold
            after += 1
        if wins:
            count = put_span(merged, count, start, end, second.types[span] + type_offset)
            taken = after
    for rest in range(taken, len(starts)):
        count = put_span(merged, count, starts[rest], ends[rest], types[rest])
    return first_spans(merged, count)


@kernel
def _tidy(spans: Spans, codes: np.ndarray, wanted: np.ndarray) -> Spans:
    """The spans whose type is `wanted`, without white space at their ends; blank ones are dropped."""
    kept, count = empty_spans(len(spans.starts)), ZERO
    for span in range(len(spans.starts)):
        start, end = spans.starts[span], spans.ends[span]
        while start < end and among(codes[start], _BLANKS):
            start += 1
        while start < end and among(codes[end - 1], _BLANKS):
            end -= 1
        if start < end and wanted[spans.types[span]]:
            count = put_span(kept, count, start, end, spans.types[span])
    return first_spans(kept, count)
