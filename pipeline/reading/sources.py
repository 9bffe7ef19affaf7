"""Finding the input files."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apache_beam.io.filesystems import FileSystems

from nerlib.errors import NerlibError
from pipeline.files import list_files, naming
from pipeline.paths import is_remote

# Hidden files, markers such as _SUCCESS, and what editors, browsers and copying tools write before they rename.
_IGNORED = re.compile(
    r"^([._~#]|beam-temp-|thumbs\.db$|desktop\.ini$)"
    r"|(~|\.(tmp|temp|part|partial|filepart|crdownload|download|inprogress|swp|crc|_copying_))$",
    re.IGNORECASE,
)


class Source(NamedTuple):
    path: str
    size: int
    modified: float


def absolute(path: str) -> str:
    """The one spelling of a path. A link to a file keeps its own name, whose extension tells the format."""
    if is_remote(path):
        return path.rstrip("/")
    path = os.path.expanduser(path)
    folder, name = (path, "") if os.path.isdir(path) else os.path.split(path.rstrip(os.sep))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def find_sources(inputs: Sequence[str], output: str | None, *, required: bool = True) -> list[Source]:
    """The files that paths, folders and globs stand for, each once, sorted. None lies in the folder `output`."""
    inside_output = f"{output}/" if output else ()
    found = {}
    # A shell's `corpus/*` may well include the output folder.
    outside = [given for given in inputs if not f"{absolute(given)}/".startswith(inside_output)]
    if not outside:
        raise NerlibError(f"{inputs[0]} is in the output folder, which is never read; give another --output")
    for given in outside:
        listed = _list_remote(given) if is_remote(given) else _list_local(os.path.expanduser(given), output)
        sources = {source.path: source for source in listed if not source.path.startswith(inside_output)}
        if required and not sources:
            raise NerlibError(f"{given}: no such file, or no files in it but hidden ones; check the path")
        found.update(sources)
    return sorted(found.values())


def current(source: Source) -> Source | None:
    """The file as it is now, or None if it is gone."""
    return _stat_remote(source.path) if is_remote(source.path) else _stat_local(source.path)


def is_unchanged(before: Source, now: Source | None) -> bool:
    # Object stores round the time in some answers and not in others.
    tolerance = 0.9999 if is_remote(before.path) else 0
    return now is not None and now.size == before.size and abs(now.modified - before.modified) <= tolerance


def _list_local(given: str, output: str | None) -> Iterator[Source]:
    literal = os.path.exists(given)
    if literal and not (os.path.isfile(given) or os.path.isdir(given)):
        raise NerlibError(f"{given} is a pipe or a device, which cannot be read twice; save it as a file first")
    # A glob that ends in ** finds folders and also all that is in them.
    matches = [given] if literal else glob.glob(re.sub(r"(?<=\*\*)/\*$", "", given), recursive=True)
    seen = {output}
    for path in matches:
        if literal or not _is_ignored(path[len(_fixed_folder(given)) :]):
            yield from _walk(absolute(path), seen)


def _walk(path: str, seen: set[str | None]) -> Iterator[Source]:
    """The files at or under `path`, except in the folders that were `seen`, so that links cannot make a loop."""
    if not os.path.isdir(path):
        if os.path.isfile(path) and (source := _stat_local(path)):
            yield source
        elif os.path.islink(path) and not os.path.exists(path):
            yield Source(path, 0, 0)  # It is reported when it cannot be read.
    elif (folder := os.path.realpath(path)) not in seen:
        seen.add(folder)
        for name in os.listdir(folder):
            if not _IGNORED.search(name):
                yield from _walk(os.path.join(folder, name), seen)


def _list_remote(given: str) -> list[Source]:
    if not given.endswith("/") and (source := _stat_remote(given)):
        return [source]
    root = given.rstrip("/")
    files = list_files(root, "**")
    if not files:
        root = _fixed_folder(given)
        with naming(given):
            found = FileSystems.match([given, f"{given.rstrip('/')}/**"])
        files = [file for result in found for file in result.metadata_list]
    return [
        Source(file.path, file.size_in_bytes, file.last_updated_in_seconds)
        for file in files
        if not file.path.endswith("/") and not _is_ignored(file.path[len(root) :])
    ]


def _fixed_folder(pattern: str) -> str:
    """The folder before a glob's first wildcard. The user named it, so it is not passed over even if hidden."""
    return re.split(r"[*?[]", pattern)[0].rpartition("/")[0]


def _is_ignored(relative: str) -> bool:
    return any(_IGNORED.search(name) for name in relative.split("/"))


def _stat_local(path: str) -> Source | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return Source(path, status.st_size, status.st_mtime)


def _stat_remote(path: str) -> Source | None:
    if path.count("/") < 3:  # A whole bucket.
        return None
    with naming(path):
        (found,) = FileSystems.match([glob.escape(path)])
    return next((Source(path, file.size_in_bytes, file.last_updated_in_seconds) for file in found.metadata_list), None)
