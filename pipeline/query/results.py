"""Printing a query's result as a table, CSV or JSON. CSV and JSON stream, so the result may be of any size."""

import csv
import json
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace

from duckdb import DuckDBPyRelation

from nerlib.terminal import printable

_BATCH_ROWS = 2048
_TABLE_ROWS = 200
_CELL_CHARACTERS = 200
_NESTED = {"array", "list", "map", "struct", "union"}
_NUMBER_ENDINGS = ("int", "integer", "float", "double", "decimal")
# A spreadsheet runs a cell that starts with one of these; a Chinese one takes the full-width forms too.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def print_table(result: DuckDBPyRelation) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, is_number in zip(result.columns, _numbers(result), strict=True):
        table.add_column(Text(printable(name)), justify="right" if is_number else "left", overflow="fold")
    cells = ", ".join(f"left({cell}, {_CELL_CHARACTERS + 1})" for cell in _as_text(result))
    rows = result.limit(_TABLE_ROWS + 1).project(cells).fetchall()
    for row in rows[:_TABLE_ROWS]:
        table.add_row(*(Text("NULL", style="dim") if cell is None else Text(_shorten(cell)) for cell in row))
    Console().print(table)
    if len(rows) > _TABLE_ROWS:
        print(f"These are the first {_TABLE_ROWS} rows; --format csv or json gives them all.", file=sys.stderr)


def print_csv(result: DuckDBPyRelation) -> None:
    numbers, print_line = _numbers(result), _line_printer()
    # The writer keeps its own line ending, since that is how it knows to quote a cell with either character in it.
    writer = csv.writer(SimpleNamespace(write=lambda line: print_line(line.removesuffix("\r\n"))))
    writer.writerow(map(_as_inert, result.columns))
    for row in _rows(result.project(", ".join(_as_text(result)))):
        writer.writerow([cell if number else _as_inert(cell) for cell, number in zip(row, numbers, strict=True)])


def print_json(result: DuckDBPyRelation) -> None:
    """An array with an object a line."""
    print_line = _line_printer()
    line, comma = "[", ""  # Each line waits for the next, to know whether a comma follows it.
    for (row,) in _rows(result.set_alias("_result").project("to_json(_result)")):
        print_line(line + comma)
        line, comma = _without_nan(row), ","
    print_line(f"{line}]")


def _without_nan(row: str) -> str:
    """DuckDB writes NaN and Infinity, which JSON lacks. They become null."""
    if "NaN" not in row and "Infinity" not in row:
        return row
    return json.dumps(json.loads(row, parse_constant=lambda _: None), ensure_ascii=False, separators=(",", ":"))


def _rows(result: DuckDBPyRelation) -> Iterator[tuple]:
    for batch in result.to_arrow_reader(_BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _numbers(result: DuckDBPyRelation) -> list[bool]:
    return [column.id.endswith(_NUMBER_ENDINGS) for column in result.types]


def _as_text(result: DuckDBPyRelation) -> list[str]:
    """SQL for each column as text. Columns go by position, since their names may repeat or hold anything."""
    return [
        f"to_json(#{position})::VARCHAR" if column.id in _NESTED else f"#{position}::VARCHAR"
        for position, column in enumerate(result.types, 1)
    ]


def _shorten(cell: str) -> str:
    return printable(cell[:_CELL_CHARACTERS]) + ("…" if len(cell) > _CELL_CHARACTERS else "")


def _as_inert(cell: str | None) -> str | None:
    return f"'{cell}" if cell and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _line_printer() -> Callable[[str], object]:
    """It writes UTF-8, whatever the locale."""
    prepare = printable if sys.stdout.isatty() else str
    return lambda line: sys.stdout.buffer.write(f"{prepare(line)}\n".encode())
