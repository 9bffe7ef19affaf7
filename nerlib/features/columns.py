"""Where a template's columns come from: computed from text, or taken from a column file."""

from collections.abc import Collection

import numpy as np

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.features import characters, words
from nerlib.features.frame import Frame
from nerlib.features.templates import TemplateSet
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, substrings

# The columns that text gives, for each unit. The first is the position's own text.
COMPUTED: dict[str, Collection[str]] = {
    "character": characters.COLUMNS,
    "token": words.TOKEN_COLUMNS,
    "word": words.COLUMNS,
}


def token_name(unit: str) -> str:
    return next(iter(COMPUTED[unit]))


def file_only(templates: TemplateSet) -> list[str]:
    """The columns that raw text cannot fill."""
    return [name for name in templates.columns if name not in COMPUTED[templates.unit]]


def require_computable(templates: TemplateSet, source: str) -> None:
    missing = file_only(templates)
    if unknown := [name for name in missing if not name.isdigit() and name not in templates.file_columns]:
        raise NerlibError(
            f"{source}: the template uses column {', '.join(unknown)}, which a {templates.unit} does not have; "
            f"choose from {', '.join(COMPUTED[templates.unit])}, or name a file's columns in a `columns:` line"
        )
    if missing:
        raise NerlibError(
            f"{source}: the template needs a column file's column {', '.join(missing)}, which nerlib cannot compute "
            "from raw text; give files that have it (`nerlib crf_test` labels them), or train without that column"
        )


def text_frame(templates: TemplateSet, sentences: Texts, segmented: Words, segmenter: Segmenter) -> Frame:
    if templates.unit == "character":
        return characters.character_frame(templates.columns, sentences, segmented, segmenter, templates.cues)
    return unit_frame(templates.unit, templates.columns, sentences, segmented, segmenter)


def unit_frame(unit: str, names: list[str], sentences: Texts, segmented: Words, segmenter: Segmenter) -> Frame:
    if unit == "token":
        return words.token_frame(names, sentences)
    build = characters.character_frame if unit == "character" else words.word_frame
    return build(names, sentences, segmented, segmenter)


def rows_frame(templates: TemplateSet, dataset: Dataset, folded: np.ndarray) -> Frame | None:
    """The frame of a column file's own rows, or None where its text is to be read. `folded` is that text, folded.

    Characters and jieba's words are read from the text when it gives every column, so that a model sees the same
    values in training, scoring and tagging, whatever else the file holds.
    """
    rows, needed = dataset.rows, file_only(templates)
    if rows is None:
        return None
    labels_rows = dataset.plain or rows.tags is None  # The answer is a label for each row, not entities in the text.
    if not (needed or templates.unit == "token" or (templates.unit == "word" and labels_rows)):
        return None
    given = {str(number): column for number, column in enumerate(rows.columns)}
    given |= zip(templates.file_columns, rows.columns, strict=False)
    if (token := token_name(templates.unit)) not in templates.file_columns[1:]:
        given[token] = substrings(folded, rows.starts, rows.ends)
    derived = words.DERIVED if token == "word" else ()
    lacking = [name for name in templates.columns if name not in given and name not in derived]
    if not lacking:
        return Frame(rows.bounds, words.derive_columns(templates.columns, given), rows.starts, rows.ends)
    if (label := str(len(rows.columns))) in lacking:
        raise NerlibError(
            f"{dataset.source}: the template uses column {label}, which is the label; columns count from 0"
        )
    if needed and not set(needed) & set(lacking):
        raise NerlibError(
            f"{dataset.source}: the template takes column {', '.join(needed)} from the file, so the file must also "
            f"hold {', '.join(lacking)}; add it and name it in the `columns:` line, or leave one of them out"
        )
    return None
