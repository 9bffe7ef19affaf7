"""A versioned, checksummed file of settings and arrays. Reading one runs no code.

16 bytes  a magic string, which says what the file is
 4 bytes  the format's version, little-endian
32 bytes  SHA-256 of the rest
the rest  an Arrow IPC file: one row, with a list column for each array and the settings as JSON in its metadata
"""

import hashlib
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.errors import NerlibError

MAGIC_BYTES = 16
_PREFIX = struct.Struct(f"<{MAGIC_BYTES}sI32s")


class Format(NamedTuple):
    name: str  # also the magic string
    version: int
    remedy: str  # for a damaged file


def pack(form: Format, settings: dict[str, Any], arrays: dict[str, Any], *, compress: bool = True) -> bytes:
    """`arrays` holds NumPy arrays of numbers and Arrow arrays of strings."""
    shapes = {name: array.shape for name, array in arrays.items() if isinstance(array, np.ndarray)}
    columns = {
        name: pa.LargeListArray.from_arrays(
            [0, np.prod(shapes.get(name, len(array)))], array.ravel() if name in shapes else array
        )
        for name, array in arrays.items()
    }
    table = pa.table(
        columns, metadata={"settings": json.dumps(settings, ensure_ascii=False), "shapes": json.dumps(shapes)}
    )
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 9) if compress else None)
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    body = sink.getvalue()
    return b"".join([_PREFIX.pack(form.name.encode(), form.version, hashlib.sha256(body).digest()), body])


def require_magic(form: Format, start: bytes, source: str) -> None:
    if not start.startswith(form.name.encode().ljust(MAGIC_BYTES, b"\0")):
        raise NerlibError(f"{source}: not a {form.name} file; {form.remedy}")


@contextmanager
def unpack(form: Format, content: bytes, source: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """The settings and read-only arrays. An error from using them inside the block is reported as damage."""
    require_magic(form, content, source)
    try:
        _, version, digest = _PREFIX.unpack_from(content)
        if version > form.version:
            raise NerlibError(
                f"{source}: format version {version} is newer than this nerlib reads ({form.version}); upgrade nerlib"
            )
        body = pa.py_buffer(content)[_PREFIX.size :]
        if version < 1 or hashlib.sha256(body).digest() != digest:
            raise ValueError("its checksum is wrong, so it was cut short or altered")
        table = pa.ipc.open_file(body).read_all()
        table.validate(full=True)
        shapes = json.loads(table.schema.metadata[b"shapes"])
        arrays = {name: table[name][0].values for name in table.column_names}
        arrays |= {name: arrays[name].to_numpy().reshape(shape) for name, shape in shapes.items()}
        yield json.loads(table.schema.metadata[b"settings"]), arrays
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        OSError,
        struct.error,
        pa.ArrowException,
    ) as error:
        if isinstance(error, NerlibError) and str(error).startswith(source):
            raise
        raise NerlibError(f"{source}: damaged {form.name} file ({error}); {form.remedy}") from None
