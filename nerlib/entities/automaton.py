"""A grammar's rules as one deterministic automaton, and the search for its longest matches."""

from bisect import bisect_left
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel
from nerlib.compiled.pinned import Pinned
from nerlib.entities.grammar import Characters, Choice, Loop, Pattern, Rule, Series
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans, empty_spans, first_spans, put_span

EXCLUDED = 0  # The kind of a rule whose matches are passed over.
LONGEST_MATCH = 64  # No character is read more often than this.

_DEAD, _START = 0, 1
_KIND_BITS = 3
_KIND_MASK = (1 << _KIND_BITS) - 1
_LAST_CODE = 0xFFFF  # It stands for all higher code points too.
_EDGE = ord("\n")  # What a context sees beyond either end of a text.


class Automaton(NamedTuple):
    """It reads the character before a match, the match, and the character after it."""

    classes: np.ndarray  # uint16[code point]: characters that no rule tells apart share a class
    # uint32[state, class]: the next state << _KIND_BITS | 1 + the kind of the match that ends before this character
    moves: np.ndarray


class _Position(NamedTuple):
    """One character's place in a rule. Nothing follows those of a rule's `after`."""

    characters: Characters
    following: set[int]
    kind: int


def build_automaton(rules: list[Rule]) -> Automaton:
    """The subset construction on the rules' positions. Of equally long matches, the earlier rule's wins."""
    positions: list[_Position] = []
    first: set[int] = set()
    for rule in rules:
        first |= _add(Series((rule.before, rule.body, rule.after)), set(), rule.kind, positions)
    classes, members = _classify({position.characters for position in positions})
    classes_at = [members[position.characters] for position in positions]
    class_count = int(classes.max()) + 1

    states = [frozenset(), frozenset(first)]
    numbers = {state: number for number, state in enumerate(states)}
    targets: dict[tuple[int, ...], int] = {}
    moves = []
    for state in states:  # It grows as new states are reached.
        row = np.zeros(class_count, np.uint32)
        reading = defaultdict(list)
        for index in sorted(state, reverse=True):
            if positions[index].following:
                for character_class in classes_at[index].tolist():
                    reading[character_class].append(index)
            else:
                row[classes_at[index]] = 1 + positions[index].kind
        for read in map(tuple, reading.values()):
            if read not in targets:
                target = frozenset().union(*(positions[index].following for index in read))
                if target not in numbers:
                    numbers[target] = len(states)
                    states.append(target)
                targets[read] = numbers[target] << _KIND_BITS
        row[list(reading)] |= np.array([targets[tuple(read)] for read in reading.values()], np.uint32)
        moves.append(row)
    return Automaton(classes, np.array(moves))


def _add(pattern: Pattern, following: set[int], kind: int, positions: list[_Position]) -> set[int]:
    """Append the positions of `pattern`, after which come `following`. Returns those that can be read first."""
    match pattern:
        case Characters():
            positions.append(_Position(pattern, set(following), kind))
            return {len(positions) - 1}
        case Series(parts):
            for part in reversed(parts):
                following = _add(part, following, kind, positions)
            return following
        case Choice(options):
            return set().union(*(_add(option, following, kind, positions) for option in options))
        case Loop(body):
            known = len(positions)
            first = _add(body, following, kind, positions)
            for position in positions[known:]:
                if following <= position.following:
                    position.following.update(first)
            return first


def _classify(sets: set[Characters]) -> tuple[np.ndarray, dict[Characters, np.ndarray]]:
    """The class of each code point, and the classes in each set."""
    cuts = sorted({0, _LAST_CODE + 1} | {end for each in sets for run in each.ranges for end in (run.start, run.stop)})
    holds = np.zeros((len(sets), len(cuts) - 1), np.bool_)
    for row, characters in zip(holds, sets, strict=True):
        for run in characters.ranges:
            row[bisect_left(cuts, run.start) : bisect_left(cuts, run.stop)] = True
        row ^= characters.negated
    numbers: dict[bytes, int] = {}
    classes = np.array([numbers.setdefault(column.tobytes(), len(numbers)) for column in holds.T])
    members = {characters: np.unique(classes[row]) for row, characters in zip(holds, sets, strict=True)}
    return np.repeat(classes, np.diff(cuts)).astype(np.uint16), members


@kernel
def find_matches(pinned: Pinned[Automaton], texts: Texts) -> Spans:
    """The leftmost longest matches that are not `EXCLUDED`. A match's type is its kind less 1."""
    automaton, (codes, bounds) = pinned.tables, texts
    found, count = empty_spans(len(codes)), ZERO
    for text in range(len(bounds) - 1):
        start, limit = bounds[text], bounds[text + 1]
        before = _EDGE
        while start < limit:
            code = codes[np.uint64(start)]
            state = _move(automaton, _move(automaton, _START, before) >> _KIND_BITS, code) >> _KIND_BITS
            # Many characters can begin a match and few pairs can, so the first test comes after the second character.
            move = _move(automaton, state, _code_at(codes, start + 1, limit))
            if move == _DEAD:
                start, before = start + 1, code
                continue
            end, kind = _longest_match(automaton, move, codes, start, limit)
            if kind != EXCLUDED:
                count = put_span(found, count, start, end, kind - 1)
            start, before = end, codes[end - 1]
    return first_spans(found, count)


@inline
def _longest_match(automaton: Automaton, move: Any, codes: np.ndarray, start: int, limit: int) -> tuple[int, int]:
    """The end and kind, given the move on the second character. With no match, one character is excluded."""
    end, kind = start + 1, EXCLUDED
    for at in range(start + 1, min(limit, start + LONGEST_MATCH) + 1):
        if move & _KIND_MASK:
            end, kind = at, (move & _KIND_MASK) - 1
        if move >> _KIND_BITS == _DEAD:
            break
        move = _move(automaton, move >> _KIND_BITS, _code_at(codes, at + 1, limit))
    return end, kind


@inline
def _move(automaton: Automaton, state: Any, code: Any) -> Any:
    return np.int64(automaton.moves[np.uint64(state), automaton.classes[np.uint64(min(code, _LAST_CODE))]])


@inline
def _code_at(codes: np.ndarray, at: int, limit: int) -> int:
    return codes[np.uint64(at)] if at < limit else _EDGE
