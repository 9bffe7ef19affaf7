"""Features as CRF++ has them: a feature is its template spelled out, so two that spell the same string are one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.compiled.kernels import kernel
from nerlib.crf.encoded import Encoded, Features, build_lattice, flatten
from nerlib.crf.lattice import Mask
from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.features.columns import require_computable, rows_frame, text_frame, token_name
from nerlib.features.frame import Frame
from nerlib.features.index import BOUNDARY_TOKENS, TemplateIndex
from nerlib.features.keys import TupleTable
from nerlib.features.strings import StringTable
from nerlib.features.templates import Family, Template, TemplateSet, parse_templates
from nerlib.model import Arrays, Scored
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, to_arrow


def bare_lines(templates: TemplateSet) -> list[str]:
    """The B lines that have no cells."""
    return [line for line in map(str.strip, templates.text.splitlines()) if line.startswith("B") and "%" not in line]


def as_in_crfpp(templates: TemplateSet) -> TemplateSet:
    """One B line without cells is the transitions. Several are each a label-pair feature of its own."""
    if len(lines := bare_lines(templates)) < 2:
        return templates
    more = tuple(Template(Family((line,), ()), ()) for line in lines)
    return replace(templates, templates=templates.templates + more, has_transitions=False)


def file_frame(templates: TemplateSet, dataset: Dataset) -> Frame | None:
    """The rows as the file has them: as tokens, so that no column is computed from their text instead."""
    return rows_frame(replace(templates, unit="token"), dataset, dataset.texts.codes)


class Spelled(NamedTuple):
    """A frame's features, with a string for each distinct tuple of values rather than for each position."""

    bounds: np.ndarray
    strings: pa.LargeStringArray  # some may be equal, and some unused
    numbers: np.ndarray  # int32[templates, positions]: into `strings`, or -1; label-pair templates come last
    singles: int  # how many of the templates score a label

    def counts(self) -> np.ndarray:
        counts = np.zeros(len(self.strings) + 1, np.int64)
        for numbers in self.numbers:
            np.add.at(counts, numbers, 1)
        return counts[:-1]


def spell_frame(templates: TemplateSet, frame: Frame) -> Spelled:
    vocabularies = {
        name: pa.concat_arrays([BOUNDARY_TOKENS, frame.columns[name].dictionary.cast(pa.large_string())])
        for name in templates.columns
    }
    blank, positions = TemplateIndex(templates, vocabularies, []), len(frame.starts)
    cells = blank.read_cells(frame)
    numbers = np.empty((len(templates.templates), positions), np.int32)
    values: list[np.ndarray] = []
    done = 0
    for family in templates.families:
        members = [[cells[cell] for cell in each.cells] for each in templates.templates if each.family == family]
        own = numbers[done : done + len(members)]
        distinct = _number_tuples(members, blank.radices(family), own)
        own += sum(map(len, values))
        values.append(distinct)
        done += len(members)
    singles = sum(not each.family.scores_pairs for each in templates.templates)
    numbers[singles:, frame.firsts] = -1
    index = replace(blank, values=values)
    return Spelled(frame.bounds, index.spell(np.arange(len(index))), numbers, singles)


def _number_tuples(members: list[list[np.ndarray]], radices: list[int], numbers: np.ndarray) -> np.ndarray:
    """Fill `numbers[member, position]` from each member's value ids, and return the tuple that each number means."""
    sizes, positions = [radix - 1 for radix in radices], numbers.shape[1]
    if len(sizes) < 2 or math.prod(sizes) < positions // 16:  # It is quicker to spell every possible tuple.
        numbers[:] = 0
        for own, cells in zip(numbers, members, strict=True):
            for ids, size in zip(cells, sizes, strict=True):
                own *= size
                own += ids - 1
        return np.indices(sizes, np.int32).reshape(len(sizes), math.prod(sizes)).T + 1
    table = TupleTable(radices)
    for own, cells in zip(numbers, members, strict=True):
        own[:] = table.add(cells, positions)
    values = np.empty((len(sizes), len(table)), np.int32)
    for own, cells in zip(numbers, members, strict=True):
        for column, ids in zip(values, cells, strict=True):
            column[own] = ids
    return values.T


@dataclass(frozen=True)
class StringIndex:
    """The features that a model knows: those that start with U, then those that start with B."""

    templates: TemplateSet
    strings: pa.LargeStringArray

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def singles(self) -> int:
        return pc.starts_with(self.strings, "U").true_count

    @cached_property
    def table(self) -> StringTable:
        return StringTable(self.strings)

    def first_rows(self, features: np.ndarray, labels: int) -> np.ndarray:
        """Where each feature's weights start. One past the last feature, that is the number of rows."""
        return labels + features + np.maximum(features - self.singles, 0) * (labels - 1)

    def row_count(self, labels: int) -> int:
        return int(self.first_rows(np.array(len(self)), labels))

    def spell(self, features: np.ndarray) -> pa.LargeStringArray:
        return self.strings.take(features)

    def encode(self, frame: Frame, labels: int) -> Encoded:
        return self.encode_spelled(spell_frame(self.templates, frame), labels)

    def encode_spelled(self, spelled: Spelled, labels: int) -> Encoded:
        found = np.append(self.table.find(spelled.strings), -1)
        rows = np.where(found < 0, 0, self.first_rows(found, labels)).astype(np.uint32)
        singles, pairs = np.split(spelled.numbers, [spelled.singles])
        return Encoded(spelled.bounds, *(Features(*_known_rows(each, rows), np.empty(0)) for each in (singles, pairs)))

    def is_of_characters(self) -> bool:
        """Whether most features have one character, or a boundary token, for each cell."""
        sample = pc.replace_substring_regex(self.strings[:: len(self) // 1000 + 1], r"_B[-+]\d", "_").to_pylist()
        shapes = {(each.pieces[0], len("".join(each.pieces)) + len(each.columns)) for each in self.templates.families}
        fits = sum(any(len(text) == size and text.startswith(name) for name, size in shapes) for text in sample)
        return 2 * fits >= len(sample)


@kernel
def _known_rows(numbers: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each position's offset, and its `rows[numbers[template, position]]` other than 0."""
    offsets, known = np.empty(numbers.shape[1] + 1, np.int64), np.empty(numbers.size, np.uint32)
    offsets[0] = count = 0
    for position in range(numbers.shape[1]):
        for template in range(len(numbers)):
            row = known[np.uint64(count)] = rows[numbers[template, position]]
            count += row > 0
        offsets[position + 1] = count
    return offsets, known[:count]


@dataclass(frozen=True)
class StringWeights:
    """The network of a model from `nerlib crf_learn` or from CRF++."""

    index: StringIndex
    table: np.ndarray  # float32[rows, labels], as nerlib.crf.encoded describes
    scale: float = 1.0  # CRF++'s cost factor

    kind: ClassVar[str] = "strings"

    def __post_init__(self) -> None:
        strings, singles, labels = self.index.strings, self.index.singles, self.table.shape[1]
        if strings.null_count or pc.starts_with(strings[singles:], "B").true_count != len(strings) - singles:
            raise ValueError("its features are not those of U templates, then those of B templates")
        if self.table.shape != (self.index.row_count(labels), labels) or self.table.dtype != np.float32:
            raise ValueError("its weights do not fit its features")
        if not all(abs(float(each) * self.scale) < 1e20 for each in (self.table.min(), self.table.max())):
            raise ValueError("a weight is huge or not finite")

    def text_scorer(self, segmenter: Segmenter, mask: Mask, source: str) -> Callable[[Texts, Words], Scored]:
        templates = self.index.templates
        if templates.columns == ["0"]:
            if templates.unit == "character" and not self.index.is_of_characters():
                raise NerlibError(f"{source}: its tokens are not single characters; label rows with `nerlib crf_test`")
            named = f"{templates.text}\ncolumns: {token_name(templates.unit)}"
            templates = as_in_crfpp(parse_templates(named, source))
        require_computable(templates, source)
        return lambda sentences, words: self._score(templates, text_frame(templates, sentences, words, segmenter), mask)

    def score_rows(self, dataset: Dataset, folded: np.ndarray, mask: Mask) -> Scored | None:
        frame = file_frame(self.index.templates, dataset)
        return frame and self._score(self.index.templates, frame, mask)

    def _score(self, templates: TemplateSet, frame: Frame, mask: Mask) -> Scored:
        encoded = self.index.encode_spelled(spell_frame(templates, frame), self.table.shape[1])
        return Scored(build_lattice(encoded, self._flat, mask), (frame.starts, frame.ends))

    @cached_property
    def _flat(self) -> np.ndarray:
        flat = flatten(self.table, np.float32)
        flat *= self.scale
        return flat

    def __reduce__(self) -> tuple[Any, ...]:
        return StringWeights, (replace(self.index), self.table, self.scale)

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        settings = {"templates": self.index.templates.text, "scale": self.scale}
        return settings, {"features": self.index.strings, "weights": self.table}

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: Arrays, labels: int) -> "StringWeights":
        if arrays["weights"].shape[1:] != (labels,):
            raise ValueError("its weights do not fit its labels")
        templates = as_in_crfpp(parse_templates(header["templates"], "its template"))
        return cls(StringIndex(templates, to_arrow(arrays["features"])), arrays["weights"], float(header["scale"]))
