"""A picklable description of a tagger, which each worker process loads once."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from os import PathLike, fspath
from typing import TYPE_CHECKING

import nerlib
from nerlib.errors import NerlibError
from nerlib.models import DEFAULT_MODEL
from pipeline.files import local_copy, naming, open_file
from pipeline.metrics import count

if TYPE_CHECKING:
    from nerlib.tagger import Tagger

FilePath = str | PathLike[str] | None
_loading = threading.Lock()


@dataclass(frozen=True)
class TaggerSpec:
    paths: tuple[str | None, ...]  # of the model (None: the built-in one), the user dictionary and the gazetteer
    checksums: tuple[str | None, ...]  # of the same three files
    types: tuple[str, ...] | None
    match_anywhere: bool

    @classmethod
    def of(
        cls,
        model: FilePath = None,
        types: Sequence[str] | None = None,
        user_dict: FilePath = None,
        gazetteer: FilePath = None,
        match_anywhere: bool = False,
    ) -> "TaggerSpec":
        """Takes the arguments of `nerlib.load`, but files may be on any Beam file system."""
        if isinstance(types, str):
            raise NerlibError("types must be a list of names, not one string")
        paths = tuple(None if path is None else fspath(path) for path in (model, user_dict, gazetteer))
        return cls(paths, _checksums(paths), None if types is None else tuple(types), match_anywhere)

    def moved(self, move: Callable[[str], str]) -> "TaggerSpec":
        """The same tagger, with each of its files at the path that `move` gives."""
        return replace(self, paths=tuple(path and move(path) for path in self.paths))

    def is_slow(self) -> bool:
        """Whether it takes a thousand times as long as usual, so that work should be cut finer."""
        return self.load().model.network.kind == "neural"

    def load(self) -> "Tagger":
        with _loading:
            return _load(self)


# Beam's `Shared` would let go of the tagger between the jobs of a watch, and holds only one at a time.
@lru_cache(maxsize=4)
def _load(spec: TaggerSpec) -> "Tagger":
    with ExitStack() as stack:
        copies = [path and str(stack.enter_context(local_copy(path))) for path in spec.paths]
        for path, found, expected in zip(spec.paths, _checksums(copies), spec.checksums, strict=True):
            if found != expected:
                raise NerlibError(f"{path or DEFAULT_MODEL} is not the file that the job was started with; start again")
        model, user_dict, gazetteer = copies
        count("model_loads", 1)
        tagger = nerlib.load(
            model, types=spec.types, user_dict=user_dict, gazetteer=gazetteer, match_anywhere=spec.match_anywhere
        )
    tagger.tag_batch([" "])  # Builds its tables before threads share it, and refuses a model that cannot read raw text.
    return tagger


def _checksums(paths: Sequence[str | None]) -> tuple[str | None, ...]:
    model, *others = paths
    return _checksum(model or str(DEFAULT_MODEL), is_model=True), *(path and _checksum(path) for path in others)


def _checksum(path: str, *, is_model: bool = False) -> str:
    from nerlib.formats.model_file import require_model

    try:
        with naming(path), open_file(path) as file:
            if is_model:
                require_model(file, path)
                file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except OSError as error:
        raise NerlibError(f"{path}: {error.strerror}; check the path") from None
