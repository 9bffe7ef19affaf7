"""Writing a model in CRF++'s text form, which `nerlib.formats.crfpp_model` describes."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.errors import NerlibError
from nerlib.features.spelled import StringWeights, bare_lines
from nerlib.features.strings import as_bytes
from nerlib.features.templates import TemplateSet
from nerlib.formats.crfpp_model import VERSION
from nerlib.model import Model

_LINES_AT_ONCE = 1 << 20


def crfpp_templates(templates: TemplateSet, source: str) -> tuple[list[str], int]:
    """The templates with numbers for columns, and how many columns they read."""
    numbers = {name: str(number) for number, name in enumerate(templates.file_columns)}
    numbers |= {name: name for name in templates.columns if name.isdigit()}
    if missing := [name for name in templates.columns if name not in numbers]:
        raise NerlibError(f"{source}: CRF++ cannot compute column {missing[0]}; put it in the file, or leave out -t")
    lines = bare_lines(templates) if templates.has_transitions else []
    for family, cells in templates.templates:
        spelled = [f"%x[{cell.shift},{numbers[cell.column]}]" for cell in cells]
        lines.append("".join(piece + cell for piece, cell in zip(family.pieces, [*spelled, ""], strict=True)))
    columns = max((int(numbers[name]) + 1 for name in templates.columns), default=1)
    return sorted(lines, key=lambda line: line.startswith("B")), columns


def write_crfpp_text(model: Model, file: BinaryIO) -> None:
    """A model from `crf_learn`, as CRF++'s `crf_learn -C` reads it."""
    assert isinstance(model.network, StringWeights)
    index, labels = model.network.index, len(model.labels)
    lines, columns = crfpp_templates(index.templates, "the template")
    skipped = 0 if index.templates.has_transitions else labels
    weights = model.network.table[skipped:].ravel()
    header = f"version: {VERSION}\ncost-factor: {model.network.scale:g}\nmaxid: {len(weights)}\nxsize: {columns}"
    file.write("\n\n".join([header, "\n".join(model.labels), "\n".join(lines), ""]).encode())
    if index.templates.has_transitions:
        file.write(f"0 {bare_lines(index.templates)[0]}\n".encode())
    firsts = (index.first_rows(np.arange(len(index)), labels) - skipped) * labels
    _write_lines(file, pa.array(firsts), " ", index.strings)
    file.write(b"\n")
    for start in range(0, len(weights), _LINES_AT_ONCE):
        _write_lines(file, pa.array(weights[start : start + _LINES_AT_ONCE]))


def _write_lines(file: BinaryIO, *parts: pa.Array | str) -> None:
    """A line for each row of the arrays, with the strings between them."""
    texts = [pc.cast(each, pa.large_string()) for each in (*parts, "\n")]
    offsets, data = as_bytes(pc.binary_join_element_wise(*texts, pa.scalar("", pa.large_string())))
    file.write(data[: offsets[-1]].data)
