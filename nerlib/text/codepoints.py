"""Between strings and arrays of code points."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import kernel
from nerlib.errors import NerlibError
from nerlib.text.ranges import bounds_of

CODE_POINTS = 0x110000
MAX_CHARACTERS = 500_000_000  # in a call: the result's offsets have 32 bits, and a character has up to 4 bytes
Strings: TypeAlias = Iterable[str | None] | pa.Array | pa.ChunkedArray


class Texts(NamedTuple):
    """Texts laid end to end: text i is `codes[bounds[i]:bounds[i + 1]]`."""

    codes: np.ndarray  # int32
    bounds: np.ndarray  # int64, from 0 to len(codes)


def to_arrow(texts: Strings) -> pa.LargeStringArray:
    """Any collection of strings as one valid Arrow array."""
    if isinstance(texts, str):
        raise NerlibError("expected a list of texts but got one string; put it in a list")
    if isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise NerlibError(f"expected a list of texts but got {type(texts).__name__}")
    try:
        if not isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = pa.array(texts, pa.large_string(), from_pandas=True)  # NaN is then null, as in a data frame.
        if pa.types.is_dictionary(texts.type):
            texts = texts.cast(texts.type.value_type)
        if texts.type not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            raise NerlibError(f"expected strings but got an array of {texts.type}")
        texts = texts.cast(pa.large_string())
    except UnicodeEncodeError as error:
        raise _lone_surrogate(error) from None
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise NerlibError(f"every text must be a string or None: {error}") from None
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def decode(strings: pa.LargeStringArray) -> Texts:
    """The code points of an array from `to_arrow`. A null is an empty text."""
    if strings.null_count:
        strings = strings.fill_null("")
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int64)[strings.offset : strings.offset + len(strings) + 1]
    return Texts(*_decode_utf8(_read_only(np.frombuffer(data or b"", np.uint8)), _read_only(offsets)))


def decode_batch(texts: Strings) -> tuple[Texts, pa.BooleanArray | None]:
    """The code points of any collection of strings and, if there are nulls, which texts are."""
    if isinstance(texts, list):
        with suppress(TypeError, UnicodeEncodeError):  # Arrow takes None, and explains what is wrong.
            bounds = bounds_of(np.fromiter(map(len, texts), np.int64, len(texts)))
            if bounds[-1] > MAX_CHARACTERS:
                raise _too_many(bounds[-1])
            return Texts(np.frombuffer(bytearray("".join(texts), "utf-32-le"), np.int32), bounds), None
    strings = to_arrow(texts)
    if strings.nbytes > MAX_CHARACTERS:
        import pyarrow.compute as pc

        if (characters := pc.sum(pc.utf8_length(strings), min_count=0).as_py()) > MAX_CHARACTERS:
            raise _too_many(characters)
    return decode(strings), strings.is_null() if strings.null_count else None


def decode_one(text: str) -> Texts:
    return Texts(np.frombuffer(to_utf32(text), np.int32), np.array((0, len(text))))


def to_utf32(text: str) -> bytearray:
    if not isinstance(text, str):
        raise NerlibError(f"expected a string but got {type(text).__name__}; for many, call tag_batch or cut_batch")
    if len(text) > MAX_CHARACTERS:
        raise _too_many(len(text))
    try:
        return bytearray(text, "utf-32-le")
    except UnicodeEncodeError as error:
        raise _lone_surrogate(error) from None


def substrings(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, *, large: bool = True) -> pa.Array:
    """`codes[start:end]` as a string, for each int64 start and end. Unless `large`, they must total under 2 GB."""
    data, offsets = _encode_utf8(codes, starts, ends)
    kind, offsets = (pa.LargeStringArray, offsets) if large else (pa.StringArray, offsets.astype(np.int32))
    return kind.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(data))


def _lone_surrogate(error: UnicodeEncodeError) -> NerlibError:
    code = ord(error.object[error.start])
    return NerlibError(f"a text has a lone surrogate, U+{code:X}, at offset {error.start}; remove or replace it")


def _too_many(characters: int) -> NerlibError:
    return NerlibError(
        f"{characters:,} characters in one call, and the limit is {MAX_CHARACTERS:,}; give fewer at a time"
    )


def _read_only(array: np.ndarray) -> np.ndarray:
    """Arrow's buffers may or may not be writable, and numba would compile a kernel for each case."""
    array.flags.writeable = False
    return array


@kernel
def _decode_utf8(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes = np.empty(offsets[-1] - offsets[0], np.int32)
    bounds = np.empty(len(offsets), np.int64)
    bounds[0] = count = 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            code: Any = np.int64(data[at])
            if code < 0x80:
                at += 1
            elif 0xE0 <= code < 0xF0 and at + 3 <= end:
                code = (code & 0x0F) << 12 | (data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F
                at += 3
            else:
                size = 2 if code < 0xE0 else 4
                code &= 0x7F >> size
                for following in range(at + 1, min(at + size, end)):
                    code = code << 6 | data[following] & 0x3F
                code = min(code, CODE_POINTS - 1)  # Tables are indexed by it, even if the bytes were not UTF-8.
                at += size
            codes[count] = code
            count += 1
        bounds[text + 1] = count
    return codes[:count], bounds


@kernel
def _encode_utf8(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    characters = 0
    for span in range(len(starts)):
        characters += ends[span] - starts[span]
    data = np.empty(4 * characters, np.uint8)
    offsets = np.empty(len(starts) + 1, np.int64)
    offsets[0] = at = 0
    for span in range(len(starts)):
        for position in range(starts[span], ends[span]):
            code = codes[position]
            if code < 0x80:
                data[at] = code
                at += 1
            elif 0x800 <= code < 0x10000:
                data[at], data[at + 1], data[at + 2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F, 0x80 | code & 0x3F
                at += 3
            else:
                size, lead = (2, 0xC0) if code < 0x800 else (4, 0xF0)
                data[at] = lead | code >> 6 * (size - 1)
                for byte in range(1, size):
                    data[at + byte] = 0x80 | code >> 6 * (size - 1 - byte) & 0x3F
                at += size
        offsets[span + 1] = at
    return data[:at], offsets
