"""The few things that every job does with files, on any Beam file system."""

import glob
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from apache_beam.io.filesystem import BeamIOError, CompressionTypes, FileMetadata
from apache_beam.io.filesystems import FileSystems

from nerlib.errors import NerlibError
from nerlib.terminal import one_line
from pipeline.paths import is_remote
from pipeline.s3_clients import share_s3_client

share_s3_client()

# A writer that is killed leaves a file with this prefix. Parquet readers pass over names that start with `_`.
TEMPORARY_PREFIX = "_writing-"


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Turn whatever a remote file system raises into one line that names `path`; each has errors of its own."""
    try:
        yield
    except Exception as error:
        if isinstance(error, NerlibError) or not is_remote(path):
            raise
        raise NerlibError(f"{path}: {_reason(error)}") from error


def _reason(error: BaseException) -> str:
    while isinstance(error, BeamIOError) and error.exception_details:
        error = next(iter(error.exception_details.values()))
    text = str(getattr(error, "message", None) or getattr(error, "strerror", None) or error)
    if "Unable to get filesystem" in text or "dependencies are not installed" in text:
        return "no file system serves this address; install nerlib's `gcp` extra for gs://, or `aws` for s3://"
    return one_line(text)


def open_file(path: str) -> BinaryIO:
    """The bytes as they are stored. Beam would otherwise decompress by name, and pass a truncated file."""
    with naming(path):
        return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def read_bytes(path: str) -> bytes:
    with naming(path), open_file(path) as file:
        return file.read()


def list_files(folder: str, pattern: str = "*") -> list[FileMetadata]:
    """The files that match `pattern` in `folder`, sorted by path. The folder's own name is taken literally."""
    with naming(folder):
        (found,) = FileSystems.match([FileSystems.join(glob.escape(folder), pattern)])
    return sorted(found.metadata_list, key=lambda file: file.path)


@contextmanager
def write_atomically(path: str) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole when the block ends, or not at all. Its folder is made if need be.

    Write at least one byte: Beam cannot make an empty object on S3.
    """
    with naming(path):
        temporary = FileSystems.join(FileSystems.split(path)[0], TEMPORARY_PREFIX + uuid.uuid4().hex)
        file = FileSystems.create(temporary, compression_type=CompressionTypes.UNCOMPRESSED)
    try:
        yield file
        with naming(path):
            file.close()
            _move_into_place(temporary, path)
    except BaseException as error:
        # The first error is the one to report; on a full disk, closing fails as well.
        with suppress(Exception):
            file.close()
        with suppress(Exception):
            FileSystems.delete([temporary])
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            raise OSError(error.errno, error.strerror, path) from error
        raise


def _move_into_place(temporary: str, path: str) -> None:
    if is_remote(path):
        FileSystems.rename([temporary], [path])
        return
    # Without the sync, a power cut could leave the final name on a file with no contents.
    with open(temporary, "rb+") as file:
        os.fsync(file.fileno())
    os.replace(temporary, path)


@contextmanager
def local_copy(path: str) -> Iterator[Path]:
    """`path` itself if it is local; else a copy with the same name, which lasts until the block ends."""
    if not is_remote(path):
        yield Path(path)
        return
    with tempfile.TemporaryDirectory(prefix="nerlib-") as folder:
        copy = Path(folder, path.rpartition("/")[2])
        with naming(path), open_file(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy
