"""Column files that hold predicted tags after the gold ones, as `crf_test` writes them."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import Dataset
from nerlib.entities.scheme import parse_label
from nerlib.errors import NerlibError
from nerlib.formats.encoding import read_text
from nerlib.formats.labelled.layout import drop_non_rows, find_columns, split_labelled
from nerlib.formats.labelled.mend import mend, relabel
from nerlib.formats.labelled.rows import columns_to_dataset

_PROBABILITY = r"/[01]\.\d+$"
_SECOND_BEST = re.compile(r"\n# 1 [01]\.\d+\r?\n")


def read_predicted(
    source: str, rename: Mapping[str, str], encoding: str | None, token_column: int | None, label_column: int | None
) -> tuple[Dataset, pa.Array]:
    """The gold data, and the tag predicted for each of its rows. Types are renamed in both."""
    text = read_text(source, encoding)
    if _SECOND_BEST.search(text):
        raise NerlibError(f"{source}: it has several predictions for a sentence; run crf_test without -n")
    table = split_labelled(text, source)
    # With -v, the prediction has its probability after it, and may be followed by those of all the labels.
    scored = [number for number, column in enumerate(table.columns) if re.search(_PROBABILITY, column[-1].as_py())]
    width = scored[0] + 1 if scored else len(table.columns)
    if width < 3:
        raise NerlibError(f"{source}: expected a token, a gold tag and a predicted tag on each line; check the file")
    gold = table._replace(columns=table.columns[: width - 1])
    token, label = find_columns(gold, source, token_column, -1 if label_column is None else label_column)
    table = drop_non_rows(table, source, label)
    *columns, predicted = table.columns[:width]

    def renamed(tag: str) -> str:
        _, name = parse_label(tag) or (None, "")
        if name and name in rename:
            return "O" if rename[name] == "O" else rename[name].join(tag.rsplit(name, 1))
        return rename.get(tag, tag)

    columns[label] = relabel(columns[label], renamed)
    predicted = relabel(pc.replace_substring_regex(predicted, _PROBABILITY, "") if scored else predicted, renamed)
    return mend(columns_to_dataset(table._replace(columns=columns), source, token, label), {}), predicted
