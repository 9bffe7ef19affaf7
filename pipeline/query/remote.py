"""Letting DuckDB read through Beam's file systems, so that it needs no extension and takes the job's credentials."""

from datetime import UTC, datetime
from typing import Any, BinaryIO

from fsspec import AbstractFileSystem

from pipeline.files import list_files, open_file


class RemoteFolder(AbstractFileSystem):
    """The files that one folder held when it was listed, as `output://NAME`."""

    protocol = "output"
    cachable = False

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.files = {file.path.rpartition("/")[2]: file for file in list_files(folder)}

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        name = self._strip_protocol(path)
        if name not in self.files:
            raise FileNotFoundError(path)
        return {"name": name, "size": self.files[name].size_in_bytes, "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(self.files[self._strip_protocol(path)].last_updated_in_seconds, UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> BinaryIO:
        return open_file(self.files[path].path)
