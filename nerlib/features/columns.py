"""Where a template's columns come from: computed from text, or taken from a column file."""

import numpy as np

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.features import characters, words
from nerlib.features.frame import Frame
from nerlib.features.templates import TemplateSet
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, substrings


def require_computable(templates: TemplateSet, source: str) -> None:
    """Refuse templates that raw text cannot fill."""
    known = characters.COLUMNS if templates.unit == "character" else words.COLUMNS
    if missing := [name for name in templates.columns if name not in known]:
        raise NerlibError(
            f"{source}: the template needs column {', '.join(missing)}, which only a column file can give; "
            f"in raw text a {templates.unit} has the columns {', '.join(known)}, "
            "and a `columns:` line gives those names to numbered ones"
        )


def text_frame(templates: TemplateSet, sentences: Texts, segmented: Words, segmenter: Segmenter) -> Frame:
    build = characters.character_frame if templates.unit == "character" else words.word_frame
    return build(templates.columns, sentences, segmented, segmenter)


def rows_frame(templates: TemplateSet, dataset: Dataset, folded: np.ndarray) -> Frame | None:
    """The frame of a column file's own rows, or None if they lack a column. `folded` is the dataset's text, folded."""
    rows = dataset.rows
    if rows is None:
        return None
    names = templates.file_columns or (("word", "pos") if templates.unit == "word" else ())
    given = {str(number): column for number, column in enumerate(rows.columns)} | dict(
        zip(names, rows.columns, strict=False)
    )
    if not all(name in given or (name in words.DERIVED and "word" in given) for name in templates.columns):
        if (label := str(len(rows.columns))) in templates.columns:
            raise NerlibError(
                f"{dataset.source}: the template uses column {label}, which is the label; columns count from 0"
            )
        return None
    if names[:1] in (("word",), ("char",)):
        given[names[0]] = substrings(folded, rows.starts, rows.ends)
    return Frame(rows.bounds, words.derive_columns(templates.columns, given), rows.starts, rows.ends)
