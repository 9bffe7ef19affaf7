"""Fitting a template to its training data: which of a file's columns are ones that nerlib computes from text."""

from collections.abc import Callable, Sequence

import numpy as np

from nerlib.dataset import Dataset, Rows
from nerlib.features.columns import COMPUTED, file_only, token_name, unit_frame
from nerlib.features.templates import UNITS, TemplateSet
from nerlib.segment.dictionary import UserWord
from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import Texts

_SAMPLE_SEQUENCES = 200
_AGREEMENT = 0.9  # the share of a sample's rows on which a column must equal the computed one

_Sample = tuple[Texts, Rows]


def fit_templates(
    templates: TemplateSet,
    datasets: Sequence[Dataset],
    user_words: Sequence[UserWord] = (),
    report: Callable[[str], None] = lambda line: None,
) -> TemplateSet:
    """The templates, with a computed column's name on just those of the files' columns that really hold it.

    A numbered column gains such a name, so that the model can tag raw text. A named one that holds something else,
    such as another POS tag set, goes back to its number. Templates of optional columns that the data lacks are dropped.
    """
    numbered = [name for name in templates.columns if name.isdigit()]
    if not numbered and not templates.file_columns:
        return templates
    samples = [sample for dataset in datasets if (sample := _sample(dataset))]
    width = min((_useful_width(rows) for _, rows in samples), default=1)
    given = templates.file_columns[: width if len(samples) == len(datasets) else 1]
    if absent := [name for name in templates.optional if name not in given]:
        templates = templates.rewrite(templates.unit, given, dict.fromkeys(absent))
    lacks_column = set(templates.file_columns[width:]) & set(templates.columns)
    other_unit = any(_is_of_characters(rows) != (templates.unit == "character") for _, rows in samples)
    if not file_only(templates) and (lacks_column or other_unit):
        return templates  # All of the columns come from the text.

    unit, held = templates.unit, {0: token_name(templates.unit)}
    if samples:
        unit_unsaid = unit == "character" and numbered == templates.columns and not templates.file_columns
        unit, held = _recognise(samples, UNITS if unit_unsaid else [unit], Segmenter(user_words))
    names = [*templates.file_columns, *map(str, range(len(templates.file_columns), max(held, default=0) + 1))]
    fitted = [
        held.get(number, str(number)) if name.isdigit() or (number and name in COMPUTED[unit]) else name
        for number, name in enumerate(names)
    ]
    if fitted != names:
        templates = templates.rewrite(unit, fitted, dict(zip(names, fitted, strict=True)))
    if samples and (needed := file_only(templates)):
        report(f"nerlib cannot compute column {', '.join(needed)}, so this model is for column files, not raw text.")
    return templates


def _sample(dataset: Dataset) -> _Sample | None:
    if dataset.rows is None or not len(dataset):
        return None
    sample = dataset.take(np.arange(0, len(dataset), 1 + len(dataset) // _SAMPLE_SEQUENCES))
    return sample.rows and (sample.texts, sample.rows)


def _is_of_characters(rows: Rows) -> bool:
    return bool(np.mean(rows.ends - rows.starts == 1) >= _AGREEMENT)


def _useful_width(rows: Rows) -> int:
    """How many columns come before the first that only counts rows or holds a placeholder."""
    for number, column in enumerate(rows.columns[1:], 1):
        if all(value.isdigit() or value in ("-", "_") for value in column.unique().to_pylist()):
            return number
    return len(rows.columns)


def _recognise(samples: list[_Sample], units: Sequence[str], segmenter: Segmenter) -> tuple[str, dict[int, str]]:
    """The first unit whose positions are the rows, and the computed column that each of the files' columns holds."""
    for unit in units:
        first, *others = (_held_columns(*sample, unit, segmenter) for sample in samples)
        held = {number: name for number, name in first.items() if all(each.get(number) == name for each in others)}
        if 0 in held:
            return unit, held
    return units[0], {}


def _held_columns(texts: Texts, rows: Rows, unit: str, segmenter: Segmenter) -> dict[int, str]:
    frame = unit_frame(unit, list(COMPUTED[unit]), texts, segmenter.segment(texts), segmenter)
    _, positions, shared = np.intersect1d(frame.starts, rows.starts, return_indices=True)
    computed = {name: np.array(column.take(positions).to_pylist(), object) for name, column in frame.columns.items()}
    held = {}
    for number, column in enumerate(rows.columns):
        values = np.array(column.take(shared).to_pylist(), object)
        if set(values) == set("BIES"):
            values[values == "I"] = "M"  # another spelling of a character's position in its word
        agreeing = {name: np.count_nonzero(each == values) for name, each in computed.items()}
        if agreeing[best := max(agreeing, key=agreeing.__getitem__)] >= _AGREEMENT * len(column):
            held[number] = best
    return held
