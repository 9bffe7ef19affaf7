"""How a file is laid out, from its name, its first bytes and the user's options."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from nerlib.errors import NerlibError
from nerlib.formats.encoding import compression_of, detect_encoding, line_end_of, other_encodings, require_text
from nerlib.terminal import listed
from pipeline.reading.header import find_header

HEAD_BYTES = 1 << 20  # from which the encoding is detected
_START_BYTES = 1 << 16  # from which the format and the header are read
_FORMATS = {
    "txt": "text",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "json",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "parquet": "parquet",
    "pq": "parquet",
}


@dataclass(frozen=True)
class ReadOptions:
    """The options of `nerlib tag` that have these names."""

    format: str | None = None
    encoding: str | None = None
    document: str = "line"
    text_field: str = "text"
    id_field: str | None = None
    keep: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Layout:
    """Records from files whose layouts are equal can be parsed together."""

    format: str  # line, paragraph or file for plain text; else jsonl, json, csv, tsv or parquet
    encoding: str = "utf-8"  # a codec that neither expects nor writes a BOM
    newline: str = "\n"
    delimiter: str = ""
    header: tuple[str, ...] = ()  # the columns' names; for Parquet, with their types
    header_rows: int = field(default=0, compare=False)  # with the titles above it
    header_end: int = field(default=0, compare=False)  # in bytes
    bom: int = field(default=0, compare=False)  # its length in bytes

    @property
    def is_line_format(self) -> bool:
        return self.format in ("line", "jsonl", "tsv")

    @property
    def is_plain_text(self) -> bool:
        return self.format in ("line", "paragraph", "file")


def named_format(path: str, options: ReadOptions) -> str | None:
    """The format that the options or the extension give."""
    name = path.rpartition(".")[0] if compression_of(path) else path
    return options.format or _FORMATS.get(name.rpartition(".")[2].lower())


def find_layout(path: str, head: bytes, options: ReadOptions) -> Layout:
    """The layout of a file, other than Parquet, whose uncompressed bytes start with `head`."""
    if head.startswith(b"PAR1\x15"):
        raise NerlibError(f"{path}: not text, but a Parquet file; end its name in .parquet, or give --format parquet")
    require_text(path, head)
    encoding = _without_bom(options.encoding or detect_encoding(head), head)
    bom = "\ufeff".encode(encoding, "ignore")
    bom = bom if head.startswith(bom) else b""
    start = head[len(bom) : _START_BYTES].decode(encoding, "replace")
    kind = _format(named_format(path, options), start.lstrip(), options)
    newline = line_end_of(start if "\n" in start else head.decode(encoding, "replace")) or "\n"
    if kind not in ("csv", "tsv"):
        return Layout(kind, encoding, newline, bom=len(bom))
    header = find_header(start, kind, options.text_field)
    if header.end == len(start) and len(head) > _START_BYTES:
        raise NerlibError(f"{path}: its first row is over {_START_BYTES >> 10} KB; that row must name the columns")
    if "\ufffd" in "".join(header.names):
        raise NerlibError(f"{path}: its header is not valid {encoding}; try --encoding {other_encodings(encoding)}")
    if header.names and options.text_field not in header.names:
        raise no_such_field(path, options.text_field, header.names, "--text-field; the first row must name the columns")
    end = len(bom) + len(start[: header.end].encode(encoding, "replace"))
    return Layout(header.format, encoding, newline, header.delimiter, header.names, header.rows, end, len(bom))


def no_such_field(path: str, name: str, fields: Iterable[str], option: str) -> NerlibError:
    choices = listed([repr(each[:40]) for each in fields])
    return NerlibError(f"{path} has no field {name!r}; its fields are {choices}; choose with {option}")


def _without_bom(encoding: str, head: bytes) -> str:
    """The codec that reads the same bytes from anywhere in the file."""
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-be" if head.lstrip(b"\0").startswith(codecs.BOM_BE) else "-le")
    return encoding.removesuffix("-sig")


def _format(named: str | None, start: str, options: ReadOptions) -> str:
    # People give JSON Lines and JSON arrays each other's extension, or none.
    if named in ("json", "jsonl", None) and re.match(r'\[\s*\{\s*"|\{[\r\n]\s*"', start):
        return "json"
    if named == "json":
        return "json" if start.startswith("[") else "jsonl"
    if named is None and re.match(r'\{\s*"', start):
        return "jsonl"
    return options.document if named in ("text", None) else named
