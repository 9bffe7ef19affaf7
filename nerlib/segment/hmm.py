"""jieba's HMM, which cuts and tags the runs of Han characters that the dictionary leaves over.

A state is a place in a word (Begin, End, Middle or Single) and a part of speech. Scores are float64 and are added in
jieba's order, and a tie goes to the greater state, so the path is jieba's even where its stand-in for log 0 swallows
every other term.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numba import uint64
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.masks import at_least
from nerlib.compiled.vectors import VECTOR_BYTES, aligned_rows, aligned_zeros, largest, load, maximum, splat, store
from nerlib.segment.dictionary import FIRST_HAN, LAST_HAN

State: TypeAlias = tuple[str, str]

_LANES = VECTOR_BYTES // 8
_WIDTH = 48  # states of one place, padded to whole vectors
_STATES = 4 * _WIDTH
_BEGIN, _END, _MIDDLE, _SINGLE = range(0, _STATES, _WIDTH)  # the first state of each place, in jieba's order
_UNSEEN = -3.14e100  # jieba's log 0, for starts and emissions; a missing transition is -inf
_LOWEST = float(np.finfo(np.float64).min)
_FIRST, _ALLOWED_STOP, _STOP, _UNLISTED = range(4)  # the columns of Hmm.characters


class Hmm(NamedTuple):
    start: np.ndarray  # [2, states]: without and with the unseen starts
    transitions: np.ndarray  # [from, to]
    within: np.ndarray  # [2, states]: into each Middle and End state from its own Begin, and from its own Middle
    # int32[Han, 4]: a character's stretch of emissions, those that jieba's state table allows first, and whether that
    # table leaves the character out, which allows it every state.
    characters: np.ndarray
    emission_states: np.ndarray  # uint8
    emission_scores: np.ndarray
    state_pos: np.ndarray  # int16[states]
    lone_pos: np.ndarray  # int16[Han]: the result for a run of one character


class Trellis(NamedTuple):
    """Scores for one block of positions and for the last of every block. Other rows are computed again when needed."""

    block_bits: int
    scores: np.ndarray  # [block + blocks, states]
    emissions: np.ndarray  # [block, states]


def build_hmm(
    allowed: dict[str, tuple[State, ...]],
    start: dict[State, float],
    transitions: dict[State, dict[State, float]],
    emissions: dict[State, dict[str, float]],
    pos_names: list[str],
) -> Hmm:
    """From jieba's tables. States with no way out have no way in either, so they matter only to `lone_pos`."""
    index: dict[State, int] = {}
    for place, first in zip("BEMS", (_BEGIN, _END, _MIDDLE, _SINGLE), strict=True):
        live = sorted({pos for (at, pos), onward in transitions.items() if onward and (at == "S") == (place == "S")})
        index |= {(place, pos): first + offset for offset, pos in enumerate(live)}
    starts, steps, state_pos = np.full(_STATES, -np.inf), np.full((_STATES, _STATES), -np.inf), np.zeros(_STATES, "i2")
    for state, number in index.items():
        starts[number], state_pos[number] = start[state], pos_names.index(state[1])
        steps[number, [index[following] for following in transitions[state]]] = list(transitions[state].values())
    states = np.arange(_STATES)
    within = np.stack([steps[place + states % _WIDTH, states] for place in (_BEGIN, _MIDDLE)])

    emitted: dict[str, dict[State, float]] = {chr(code): {} for code in range(FIRST_HAN, LAST_HAN + 1)}
    for state, scores in emissions.items():
        for character in scores.keys() & emitted.keys():
            emitted[character][state] = scores[character]
    best_unseen = max((score + _UNSEEN, state) for state, score in start.items())[1]
    listed: list[tuple[int, float]] = []
    characters, lone_pos = [], []
    for character, seen in emitted.items():
        options = {state: seen.get(state, _UNSEEN) for state in allowed.get(character, seen)}
        first = len(listed)
        listed += sorted((index[state], score) for state, score in options.items() if state in index)
        allowed_end = len(listed)
        listed += [(index[state], score) for state, score in seen.items() if state in index and state not in options]
        characters.append((first, allowed_end, len(listed), character not in allowed))
        if character not in allowed:
            options = dict.fromkeys(start if seen else [best_unseen], _UNSEEN) | seen
        lone_pos.append(pos_names.index(max((start[state] + score, state) for state, score in options.items())[1][1]))
    return Hmm(
        np.stack([np.where(starts > _UNSEEN, starts, -np.inf), starts]),
        steps,
        within,
        np.array(characters, np.int32),
        np.array([state for state, _ in listed], np.uint8),
        np.array([score for _, score in listed]),
        state_pos,
        np.array(lone_pos, np.int16),
    )


def align(hmm: Hmm) -> Hmm:
    """The same tables, placed so that no vector straddles two cache lines."""
    rows = aligned_zeros((_STATES + 4) * _STATES, np.float64).reshape(-1, _STATES)
    rows[:] = np.concatenate([hmm.start, hmm.within, hmm.transitions])
    return hmm._replace(start=rows[:2], within=rows[2:4], transitions=rows[4:])


@kernel
def new_trellis(length: int) -> Trellis:
    """Room for runs of up to `length` characters, in memory that grows with its square root."""
    bits = 4
    while 1 << 2 * bits < length:
        bits += 1
    block = 1 << bits
    rows = aligned_rows(2 * block + (length >> bits), _STATES, np.float64)
    return Trellis(bits, rows[block:], rows[:block])


@inline
def viterbi(hmm: Hmm, trellis: Trellis, codes: np.ndarray, start: int, end: int, path: np.ndarray) -> None:
    """Put the best states for `codes[start:end]`, two or more Han characters, into `path[start:end]`.

    A path made only of seen events beats all others, and far fewer states lie on such paths, so they are tried first.
    """
    last, block = end - start - 1, 1 << trellis.block_bits
    for unseen in range(2):
        for first in range(0, last + 1, block):
            _forward(hmm, trellis, codes, start, first, min(first + block - 1, last), unseen)
        state, score = _best_state(trellis.scores, _row(trellis, last))
        if score > _UNSEEN:
            break
    for offset in range(last, 0, -1):
        path[start + offset] = state
        if offset < last and (offset + 1) & (block - 1) == 0:
            _forward(hmm, trellis, codes, start, offset + 1 - block, offset, unseen)
        emission = trellis.emissions[offset & (block - 1), state]
        state = _best_previous(hmm, trellis.scores, _row(trellis, offset - 1), state, emission)
    path[start] = state


@inline
def closes_word(state: int) -> bool:
    return (_END <= state < _MIDDLE) | (state >= _SINGLE)


@inline
def _row(trellis: Trellis, offset: int) -> int:
    in_block = (1 << trellis.block_bits) - 1
    return offset & in_block if (offset + 1) & in_block else in_block + (offset >> trellis.block_bits)


@step
def _forward(hmm: Hmm, trellis: Trellis, codes: np.ndarray, start: int, first: int, last: int, unseen: int) -> None:
    """Score the block from offset `first` to `last` of the run at `start`. States that jieba leaves out get -inf."""
    scores, emissions = trellis.scores, trellis.emissions
    for offset in range(first, last + 1):
        character = uint64(codes[uint64(start + offset)] - FIRST_HAN)
        _spread_emissions(hmm, character, unseen & hmm.characters[character, _UNLISTED], emissions, offset - first)
    if first == 0:
        for state in range(0, _STATES, _LANES):
            store(scores, (0, state), load(hmm.start, (unseen, state)) + load(emissions, (0, state)))
    offset = max(first, 1)
    while offset <= last:
        _advance(hmm, scores, _row(trellis, offset - 1), _row(trellis, offset), emissions, offset - first)
        if unseen and _best_state(scores, _row(trellis, offset))[1] < _LOWEST:
            # When no allowed state can be reached, jieba allows them all.
            _spread_emissions(hmm, uint64(codes[start + offset] - FIRST_HAN), unseen, emissions, offset - first)
        else:
            offset += 1


@inline
def _spread_emissions(hmm: Hmm, character: int, every_state: int, emissions: np.ndarray, row: int) -> None:
    for state in range(0, _STATES, _LANES):
        store(emissions, (row, state), splat(emissions, _UNSEEN if every_state else -np.inf))
    end = hmm.characters[character, _STOP if every_state else _ALLOWED_STOP]
    for index in range(uint64(hmm.characters[character, _FIRST]), uint64(end)):
        emissions[uint64(row), hmm.emission_states[index]] = hmm.emission_scores[index]


@inline
def _advance(hmm: Hmm, scores: np.ndarray, before: int, row: int, emissions: np.ndarray, emission_row: int) -> None:
    """One Viterbi step. Rounding is monotone, so the emission can be added after the maximum is taken."""
    for state in range(_END, _SINGLE, _LANES):
        pos = (state - _END) % _WIDTH
        from_begin = load(scores, (before, _BEGIN + pos)) + load(hmm.within, (0, state))
        from_middle = load(scores, (before, _MIDDLE + pos)) + load(hmm.within, (1, state))
        store(scores, (row, state), maximum(from_begin, from_middle) + load(emissions, (emission_row, state)))
    for place in (_BEGIN, _SINGLE):
        for state in range(place, place + _WIDTH, _LANES):
            store(scores, (row, state), splat(scores, -np.inf))
    for closing in (_END, _SINGLE):
        reached = _scoring_at_least(scores, before, closing, _LOWEST)
        while reached:
            previous = uint64(closing + trailing_zeros(reached))
            reached &= reached - 1
            score = splat(scores, scores[uint64(before), previous])
            for place in (_BEGIN, _SINGLE):
                for state in range(place, place + _WIDTH, _LANES):
                    arriving = score + load(hmm.transitions, (previous, state))
                    store(scores, (row, state), maximum(arriving, load(scores, (row, state))))
    for place in (_BEGIN, _SINGLE):
        for state in range(place, place + _WIDTH, _LANES):
            store(scores, (row, state), load(scores, (row, state)) + load(emissions, (emission_row, state)))


@inline
def _scoring_at_least(scores: np.ndarray, row: int, place: int, threshold: float) -> int:
    """A bit for each such state of a place."""
    bits = 0
    for pos in range(0, _WIDTH, _LANES):
        bits |= at_least(load(scores, (row, place + pos)), splat(scores, threshold)) << pos
    return bits


@inline
def _best_state(scores: np.ndarray, row: int) -> tuple[int, float]:
    highest = load(scores, (row, 0))
    for state in range(_LANES, _STATES, _LANES):
        highest = maximum(highest, load(scores, (row, state)))
    best, score = 0, largest(highest)
    for place in range(0, _STATES, _WIDTH):
        tied = _scoring_at_least(scores, row, place, score)
        best = place + 63 - leading_zeros(tied) if tied else best
    return best, score


@inline
def _best_previous(hmm: Hmm, scores: np.ndarray, before: int, state: int, emission: float) -> int:
    """What a back-pointer would hold. The emission is added because its rounding makes ties."""
    if _END <= state < _SINGLE:
        pos = state % _WIDTH
        from_begin = scores[before, _BEGIN + pos] + hmm.within[0, state] + emission
        from_middle = scores[before, _MIDDLE + pos] + hmm.within[1, state] + emission
        return pos + (_BEGIN if from_begin > from_middle else _MIDDLE)
    best, best_score = 0, -np.inf
    for closing in (_END, _SINGLE):
        reached = _scoring_at_least(scores, before, closing, _LOWEST)
        while reached:
            previous = closing + trailing_zeros(reached)
            reached &= reached - 1
            score = scores[before, previous] + hmm.transitions[previous, state] + emission
            best, best_score = (previous, score) if score >= best_score else (best, best_score)
    return best
