"""A DuckDB connection with the views `documents` and `entities` over a job's output."""

import glob
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import NamedTuple

import duckdb

from nerlib.cores import thread_count
from nerlib.errors import NerlibError
from nerlib.terminal import printable
from pipeline.paths import is_remote

_PARTS = "part-*.parquet"
_SUCCESS = "_SUCCESS"
_COLUMNS = ("id", "source", "offset", "text", "entities")
# Past this limit DuckDB spills to disk. A thread needs a quarter of it for one document of the largest size.
_MEMORY_LIMIT = "4GB"
_MOST_THREADS = 4
_HINTS = {
    'at or near "(end|offset)"': 'end and offset are keywords, so write them as "end" and "offset"',
    'column "(score|confidence)" not found': "only a job with --scores writes it",
    'column "tokens" not found': "only a job with --tokens writes it, in the view documents",
}

MENTIONS = "SELECT type, text, count(*) AS mentions FROM entities GROUP BY type, text"


class Output(NamedTuple):
    folder: str
    connection: duckdb.DuckDBPyConnection
    parts: int
    finished: bool

    @property
    def warning(self) -> str | None:
        if self.finished:
            return None
        return f"The job has not finished: this covers only the {self.parts:,} part(s) written so far."


def top_entities(count: int, mentions: str = f"({MENTIONS})") -> str:
    """SQL for each type's `count` commonest entities, from a table with the columns of `MENTIONS`."""
    return f"""
        FROM {mentions}
        QUALIFY row_number() OVER (PARTITION BY type ORDER BY mentions DESC, text) <= {count:d}
        ORDER BY type, mentions DESC, text"""


@contextmanager
def open_output(folder: str) -> Iterator[Output]:
    """The parts that are in `folder` now. An error from DuckDB inside the block becomes one line."""
    with tempfile.TemporaryDirectory(prefix="nerlib-") as spill, _connect(spill) as connection:
        prefix, names = _mount(folder, connection)
        parts = [glob.escape(prefix + name) for name in sorted(names) if fnmatchcase(name, _PARTS)]
        if not parts:
            raise NerlibError(f"{folder}: no tagged documents here; give the --output folder of `nerlib tag`")
        try:
            _create_views(connection, parts, folder)
            yield Output(folder, connection, len(parts), _SUCCESS in names)
        except duckdb.Error as error:
            raise NerlibError(_explain(error).replace(prefix, os.path.join(folder, ""))) from error


def _explain(error: duckdb.Error) -> str:
    """DuckDB's message on one line, without its copy of the SQL, and with a remedy for the usual mistakes."""
    message = " ".join(filter(None, str(error).partition("\n\nLINE ")[0].split("\n")))
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, message, re.IGNORECASE)]
    return printable("; ".join([message, *hints]))


def _connect(spill: str) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": _MEMORY_LIMIT,
            "python_enable_replacements": False,
            "temp_directory": spill,
            "threads": min(thread_count(None), _MOST_THREADS),
        }
    )
    return connection.execute("SET enable_progress_bar = false")


def _mount(folder: str, connection: duckdb.DuckDBPyConnection) -> tuple[str, list[str]]:
    """The names of the files in `folder`, and what to put before one for DuckDB to read it."""
    if not is_remote(folder):
        return os.path.join(os.path.abspath(folder), ""), os.listdir(folder)
    from pipeline.query.remote import RemoteFolder

    remote = RemoteFolder(folder)
    connection.register_filesystem(remote)
    return f"{remote.protocol}://", list(remote.files)


def _create_views(connection: duckdb.DuckDBPyConnection, parts: list[str], folder: str) -> None:
    documents = connection.read_parquet(parts, hive_partitioning=False)
    if missing := [name for name in _COLUMNS if name not in documents.columns]:
        raise NerlibError(f"{folder}: the parts have no column `{missing[0]}`; give the output of `nerlib tag`")
    documents.create_view("documents")
    connection.execute("""
        CREATE VIEW entities AS
        SELECT id, source, "offset", unnest(documents.entities, recursive := true) FROM documents""")
