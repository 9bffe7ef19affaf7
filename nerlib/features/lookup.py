"""The fast way from characters to emissions: a layout of a template model's weights made for the processor's caches.

Templates that are shifts of one another, such as c[-1]c[0] and c[0]c[1], form a *group*. A group's key is looked up
once at each position, and finds a row in which the weights of all its templates lie side by side. Sentences are laid
out in *slots* with a margin of boundary tokens around each, so that a shift is only an offset.
"""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.pinned import Pinned, pin
from nerlib.compiled.vectors import (
    VECTOR_BYTES,
    aligned_rows,
    aligned_zeros,
    convert,
    empty_sum,
    lanes,
    load,
    load_like,
    prefetch,
    splat,
    store,
)
from nerlib.crf.lattice import Lattice, Mask, mask_ends, widen
from nerlib.features.characters import Recipe, fill_columns, ids_by_raw_value, make_recipe
from nerlib.features.index import TemplateIndex
from nerlib.features.keys import KEY_LIMIT, KeyTable, find_keys
from nerlib.features.templates import Cell, Template, TemplateSet, boundary_token
from nerlib.model import Scored
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts

_DIRECT_KEYS = 1 << 23  # A group with no more possible keys than this needs no hashing.
_CACHED_BYTES = 1 << 18  # The rows of a larger group are prefetched,
_LOOK_AHEAD = 32  # this many slots early.
_TOGETHER = 4  # positions that share each pass over the templates
_SUMMED_IN_16_BITS = 256  # weights of 8 bits

_CELL = np.dtype([("column", "i8"), ("shift", "i8"), ("multiplier", "i8")])
_TEMPLATE = np.dtype([("group", "u8"), ("slot", "u8"), ("offset", "u8")])
_GROUP = np.dtype(
    [(name, "i8") for name in ("first_cell", "end_cell", "hashed", "first_key", "end_key", "first_weight", "row_size")]
)


class LookupTables(NamedTuple):
    recipe: Recipe
    margins: np.ndarray  # int32[columns, 2 * margin]: the ids of the boundary tokens before and then after a sentence
    groups: np.ndarray  # _GROUP; its keys are in `hashed` or in `direct`
    cells: np.ndarray  # _CELL; a group's key is the sum of its cells' ids times their multipliers
    templates: np.ndarray  # _TEMPLATE: its weights are `offset` into the row found `slot` after the margin's first slot
    distant: np.ndarray  # _TEMPLATE: what to prefetch
    direct: np.ndarray  # uint32: where the row of each key begins
    hashed: np.ndarray  # the slots of KeyTables
    weights: np.ndarray  # int8 or float32; for each group a row of zeros, then a row for each key
    scale: float
    mask: Mask
    transitions: np.ndarray  # as in a Lattice


def can_compile(index: TemplateIndex) -> bool:
    templates = index.templates
    return templates.unit == "character" and all(
        not family.scores_pairs and math.prod(index.radices(family)) < KEY_LIMIT for family in templates.families
    )


class Lookup:
    """A scorer that gives the same lattice as `TemplateIndex.encode` and `build_lattice`, for `weights * scale`."""

    def __init__(
        self, index: TemplateIndex, weights: np.ndarray, scale: float, mask: Mask, segmenter: Segmenter
    ) -> None:
        self.tables = pin(_compile(index, weights, scale, mask, segmenter))

    def __call__(self, sentences: Texts, words: Words) -> Scored:
        return Scored(look_up(self.tables, sentences, words))


def _lowest_shift(template: Template) -> int:
    return min((cell.shift for cell in template.cells), default=0)


def _group(templates: TemplateSet) -> dict[tuple[Cell, ...], list[Template]]:
    groups: dict[tuple[Cell, ...], list[Template]] = {}
    for template in templates.templates:
        shape = tuple(Cell(cell.shift - _lowest_shift(template), cell.column) for cell in template.cells)
        groups.setdefault(shape, []).append(template)
    return groups


def _compile(index: TemplateIndex, weights: np.ndarray, scale: float, mask: Mask, segmenter: Segmenter) -> LookupTables:
    columns, families, width = index.templates.columns, index.templates.families, len(mask.anywhere)
    margin = max((abs(cell.shift) for template in index.templates.templates for cell in template.cells), default=0)
    labels = weights.shape[1]
    transitions = widen(mask.steps[np.newaxis, :, :labels] + weights[:labels] * scale, np.float32)
    is_narrow = weights.dtype == np.int8 and len(index.templates.templates) <= _SUMMED_IN_16_BITS
    weights = weights[labels:].astype(np.int8 if is_narrow else np.float32, copy=False)
    groups, templates, distant, placements = [], [], [], []
    cells: list[tuple[int, int, int]] = []
    direct: list[np.ndarray] = [np.empty(0, np.uint32)]
    hashed: list[np.ndarray] = [np.empty((0, 2), np.int64)]
    size = 0
    for group, (shape, members) in enumerate(_group(index.templates).items()):
        radices = index.radices(members[0].family)
        multipliers = np.array([math.prod(radices[cell + 1 :]) for cell in range(len(shape))], np.int64)
        row_size = _aligned(len(members) * width, weights.itemsize)
        is_hashed = math.prod(radices) > _DIRECT_KEYS
        table = KeyTable(sum(len(index.values[families.index(each.family)]) for each in members) // 2)
        by_key = np.full(0 if is_hashed else math.prod(radices), size, np.uint32)
        for place, template in enumerate(members):
            family = families.index(template.family)
            keys = index.values[family] @ multipliers
            rows = size + row_size * (table.add(keys).astype(np.int64) + 1)
            if not is_hashed:
                by_key[keys] = rows
            placements.append((index.first_features[family], rows + place * width))
            templates.append((group, margin + _lowest_shift(template), place * width))

        store_in = hashed if is_hashed else direct
        first_key = sum(map(len, store_in))
        store_in.append(table.compacted() if is_hashed else by_key)
        groups.append(
            (len(cells), len(cells) + len(shape), is_hashed, first_key, first_key + len(store_in[-1]), size, row_size)
        )
        cells += [(columns.index(cell.column), cell.shift, each) for cell, each in zip(shape, multipliers, strict=True)]
        if table.size * row_size * weights.itemsize > _CACHED_BYTES:
            distant += [
                (group, 2 * margin + _LOOK_AHEAD, line) for line in range(0, row_size, VECTOR_BYTES // weights.itemsize)
            ]
        size += -(-(table.size + 1) * row_size // VECTOR_BYTES) * VECTOR_BYTES

    laid_out = aligned_zeros(size, weights.dtype)
    for first, rows in placements:
        _place(weights[first : first + len(rows)], rows, laid_out)
    outside = [boundary_token(shift) for shift in range(-margin, margin + 1) if shift]
    margins = np.array([_ids_of(outside, index.vocabularies[name]) for name in columns], np.int32).reshape(
        len(columns), 2 * margin
    )
    return LookupTables(
        make_recipe(
            columns,
            [ids_by_raw_value(name, index.vocabularies[name], segmenter) for name in columns],
            segmenter,
            index.templates.cues,
        ),
        margins,
        np.array(groups, _GROUP),
        np.array(cells, _CELL),
        np.array(templates, _TEMPLATE),
        np.array(distant, _TEMPLATE),
        np.concatenate(direct),
        _join_slots(hashed),
        laid_out,
        float(scale),
        mask,
        transitions,
    )


def _ids_of(values: list[str], vocabulary: pa.Array) -> list[int]:
    """As `TemplateIndex.value_ids`, without first making a dict of the whole vocabulary."""
    return [vocabulary.index(value).as_py() + 1 for value in values]


def _join_slots(tables: list[np.ndarray]) -> np.ndarray:
    slots = np.concatenate(tables)
    joined = aligned_zeros(slots.size, np.int32 if slots.max(initial=0) < 2**31 else np.int64).reshape(-1, 2)
    joined[:] = slots
    return joined


def _aligned(size: int, item_bytes: int) -> int:
    """A row size with which a short row never straddles two cache lines."""
    return size if size * item_bytes >= VECTOR_BYTES else 1 << (size - 1).bit_length()


@kernel
def _place(weights: np.ndarray, rows: np.ndarray, laid_out: np.ndarray) -> None:
    for feature in range(len(rows)):
        row = laid_out[rows[feature] :]
        for label in range(weights.shape[1]):
            row[label] = weights[feature, label]


@kernel
def look_up(pinned: Pinned[LookupTables], sentences: Texts, words: Words) -> Lattice:
    tables, (codes, bounds) = pinned.tables, sentences
    margin = tables.margins.shape[1] // 2
    slots = len(codes) + 2 * margin * (len(bounds) - 1)
    columns = np.empty((len(tables.margins), slots + 2 * margin), np.int32)
    fill_columns(tables.recipe, sentences, words, margin, columns)
    _fill_margins(tables.margins, bounds, columns)

    rows = np.empty((len(tables.groups), slots + _LOOK_AHEAD + _TOGETHER), np.uint32)
    keys, numbers = np.empty(slots, np.int64), np.empty(slots, np.int32)
    for group in range(len(rows)):
        _find_rows(tables, group, columns, keys, numbers, rows[group])

    emissions = aligned_rows(len(codes) + _TOGETHER, len(tables.mask.anywhere), np.float32)
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        _add_rows(tables, rows, start + 2 * margin * sentence, end - start, emissions[start:])
        mask_ends(emissions, start, end, tables.mask)
    return Lattice(bounds, emissions[: len(codes)], tables.transitions)


@inline
def _fill_margins(margins: np.ndarray, bounds: np.ndarray, columns: np.ndarray) -> None:
    margin = margins.shape[1] // 2
    for column in range(len(columns)):
        for sentence in range(len(bounds) - 1):
            before, after = bounds[sentence] + margin * 2 * sentence, bounds[sentence + 1] + margin * (2 * sentence + 1)
            for slot in range(margin):
                columns[column, before + slot] = margins[column, slot]
                columns[column, after + slot] = margins[column, margin + slot]


@step
def _find_rows(
    tables: LookupTables, index: int, columns: np.ndarray, keys: np.ndarray, numbers: np.ndarray, rows: np.ndarray
) -> None:
    """Where in the weights the group's row for each slot begins."""
    group = tables.groups[index]
    for slot in range(len(keys)):
        keys[slot] = 0
    for cell in tables.cells[group.first_cell : group.end_cell]:
        ids, multiplier = columns[cell.column, cell.shift :], cell.multiplier
        for slot in range(len(keys)):
            keys[slot] += ids[slot] * multiplier
    if group.hashed:
        find_keys(tables.hashed[group.first_key : group.end_key], keys, numbers)
        first_weight, row_size = group.first_weight, group.row_size
        for slot in range(len(keys)):
            rows[slot] = first_weight + (numbers[slot] + 1) * row_size
    else:
        direct = tables.direct[group.first_key : group.end_key]
        for slot in range(len(keys)):
            rows[slot] = direct[np.uint64(keys[slot])]
    for slot in range(min(len(keys), _LOOK_AHEAD + tables.margins.shape[1])):  # `_add_rows` fetches the later ones.
        prefetch(tables.weights, rows[slot])
    for slot in range(len(keys), len(rows)):
        rows[slot] = group.first_weight


@step
def _add_rows(tables: LookupTables, rows: np.ndarray, first_slot: int, length: int, emissions: np.ndarray) -> None:
    """Sum the templates' weights for one sentence, four positions at a time; up to three more rows are overwritten."""
    weights, scale = tables.weights, splat(emissions, tables.scale)
    for position in range(0, length, _TOGETHER):
        for ahead in tables.distant:
            slot = np.uint64(first_slot + position) + ahead.slot
            for each in range(_TOGETHER):
                prefetch(weights, rows[ahead.group, slot + np.uint64(each)] + ahead.offset)
        for lane in range(0, emissions.shape[1], lanes(emissions)):
            first = second = third = fourth = empty_sum(weights)
            for template in tables.templates:
                group, slot = template.group, np.uint64(first_slot + position) + template.slot
                offset = template.offset + np.uint64(lane)
                first += load_like(weights, rows[group, slot] + offset, first)
                second += load_like(weights, rows[group, slot + np.uint64(1)] + offset, second)
                third += load_like(weights, rows[group, slot + np.uint64(2)] + offset, third)
                fourth += load_like(weights, rows[group, slot + np.uint64(3)] + offset, fourth)
            spare = load(tables.mask.anywhere, lane)
            store(emissions, (position, lane), convert(first, scale) * scale + spare)
            store(emissions, (position + 1, lane), convert(second, scale) * scale + spare)
            store(emissions, (position + 2, lane), convert(third, scale) * scale + spare)
            store(emissions, (position + 3, lane), convert(fourth, scale) * scale + spare)
