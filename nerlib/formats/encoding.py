"""From bytes to text, in the encodings that Chinese files come in."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa

from nerlib.errors import NerlibError
from nerlib.memory import usable_memory

# Left to choose among all that it knows, chardet takes a damaged Chinese file for Cyrillic.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs")
_ASCII = bytes(range(1, 128))
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office file; unpack it, or save it as CSV or text",
    b"\xd0\xcf\x11\xe0": "an Office file; save it as CSV or text",
    b"%PDF-": "a PDF; extract its text first",
    b"\x89PNG": "a picture; leave it out",
    b"\xff\xd8\xff": "a picture; leave it out",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip, bzip2 or zstd",
    b"7z\xbc\xaf": "a 7-Zip archive; unpack it",
    b"Rar!\x1a": "a RAR archive; unpack it",
    b"\x1f\x8b\x08": "compressed with gzip; give it a name that ends in .gz",
    b"BZh91AY": "compressed with bzip2; give it a name that ends in .bz2",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; give it a name that ends in .zst",
    b"PAR1\x15": "a Parquet file; save it as CSV or text",
    b"nerlib model\0": "a model; give it with --model",
}
_INNER_BOM = re.compile("\ufeff(?<=\n\ufeff)(?![\t ,;])")  # One that a separator follows is a row's token.
_TAR_MARK = slice(257, 263)
_BLOCK_BYTES = 1 << 24
LARGEST_DICTIONARY = 1 << 30  # in bytes; a user dictionary or a gazetteer


def detect_encoding(sample: bytes) -> str:
    """The Python codec for a file that starts with `sample`. UTF-8, if nothing fits."""
    import chardet

    # chardet weighs only the first kilobytes, so begin near where the ASCII ends: a little before, or stray bytes
    # could pass for a BOM, and at an even offset, for UTF-16's sake.
    start = max(len(sample) - len(sample.lstrip(_ASCII)) - 256, 0) & ~1
    found = chardet.detect(sample[start:], include_encodings=_CANDIDATES, no_match_encoding="utf-8", compat_names=False)
    return found["encoding"] or "utf-8"


def codec_name(encoding: str) -> str:
    """Python's own name for an encoding that a user typed."""
    try:
        b"\n".decode(encoding, "ignore")
    except LookupError:
        raise NerlibError(f"unknown encoding {encoding!r}; try utf-8, gb18030, big5hkscs or utf-16") from None
    return codecs.lookup(encoding).name


def other_encodings(encoding: str) -> str:
    """What to suggest when `encoding` does not fit."""
    return " or ".join([name for name in ("utf-8", "gb18030", "big5hkscs") if not encoding.startswith(name)][:2])


def require_text(path: str, head: bytes) -> None:
    """Refuse a file whose first bytes show it to be of a kind that people often give in place of text."""
    for magic, remedy in _NOT_TEXT.items():
        if head.startswith(magic):
            raise NerlibError(f"{path}: not text, but {remedy}")
    if head[_TAR_MARK] in (b"ustar\0", b"ustar "):
        raise NerlibError(f"{path}: not text, but a tar archive; unpack it")


def read_text(path: str | os.PathLike[str], encoding: str | None = None, *, limit: int | None = None) -> str:
    """A whole local file, decompressed according to its extension, without a BOM. Line ends are left as they are."""
    source, content = os.fspath(path), io.BytesIO()
    if os.path.isfile(source):
        require_size(source, os.path.getsize(source), limit)
    for block in read_blocks(source):
        content.write(block)
        require_size(source, content.tell(), limit)
    data = content.getvalue()
    require_text(source, data)
    return decode_text(data, source, encoding)


def require_size(source: str, size: int, limit: int | None = None) -> None:
    """By default the limit is a quarter of the memory, since parsing makes copies."""
    if size > (limit := limit or usable_memory() // 4):
        raise NerlibError(f"{source}: over {limit >> 20:,} MB, too large to read; split it, or check the path")


def read_blocks(path: str, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """The bytes of a local file, decompressed according to its extension."""
    try:
        # Python opens the file, as Arrow cannot open a pipe.
        with open(path, "rb") as file, pa.input_stream(file, compression=compression_of(path)) as stream:
            while block := stream.read(size):
                yield block
    except OSError as error:
        problem = error.strerror or f"{error}; it is cut short or damaged, so copy it again"
        raise NerlibError(f"{path}: {problem}") from None


def decode_blocks(blocks: Iterable[bytes], source: str, encoding: str | None = None) -> Iterator[str]:
    """The text of each block as it arrives. The first that is not ASCII settles the encoding."""
    decoder, lines = None, 0
    for block in chain(blocks, [b""]):
        if decoder is None and (encoding or not block.isascii() or b"\0" in block):
            encoding = codec_name(encoding) if encoding else detect_encoding(block)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, final=not block) if decoder else block.decode()
        except UnicodeDecodeError as error:
            line = lines + error.object[: error.start].count(b"\n") + 1
            raise NerlibError(
                f"{source}, line {line}: not valid {encoding}; try --encoding {other_encodings(str(encoding))}"
            ) from None
        lines += text.count("\n")
        yield text


def decode_text(data: bytes, source: str, encoding: str | None = None) -> str:
    """As `read_text`, for bytes that have been read. `source` names them in errors."""
    encoding = codec_name(encoding) if encoding else detect_encoding(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise NerlibError(
            f"{source}, line {line}: not valid {encoding}; mend that line, or save the file as UTF-8 "
            f"if it is in another encoding, such as {other_encodings(encoding)}"
        ) from None


def line_end_of(start: str) -> str:
    """What parts the lines of a text that starts so, or "" if that does not show yet. Old Macs wrote only CR."""
    return "\n" if "\n" in start else "\r" if "\r" in start[:-1] else ""


def unify_line_ends(text: str) -> str:
    """Line feeds for Windows' and old Macs' line ends, and none of the BOMs that joining files leaves after them."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _INNER_BOM.sub("", text) if "\ufeff" in text else text


def compression_of(path: str) -> str | None:
    """Arrow's name for the compression that a file's extension stands for."""
    return {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd"}.get(path.rpartition(".")[2].lower())
