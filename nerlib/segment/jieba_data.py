"""The dictionary and HMM of the installed jieba package as arrays, cached for the user. jieba is not imported."""

import pickle
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from nerlib.compiled.tables import cached_arrays
from nerlib.errors import NerlibError
from nerlib.segment.dictionary import Dictionary, parse_dictionary
from nerlib.segment.hmm import Hmm, build_hmm

_VERSION = 2  # of the cache file: raise it when `Dictionary` or `Hmm` changes
_DICTIONARY = "dict.txt"
_HMM = ("posseg/char_state_tab.p", "posseg/prob_start.p", "posseg/prob_trans.p", "posseg/prob_emit.p")


@cache
def jieba_checksum() -> str:
    """A checksum of the files of jieba's that decide a segmentation."""
    checksum = 0
    for name in (_DICTIONARY, *_HMM):
        checksum = zlib.crc32(_read(name), checksum)
    return f"{checksum:08x}"


def load_tables() -> tuple[Dictionary, Hmm]:
    arrays = cached_arrays(f"jieba-{jieba_checksum()}-{_VERSION}", _build_tables)
    return Dictionary(*arrays[: len(Dictionary._fields)]), Hmm(*arrays[len(Dictionary._fields) :])


def _build_tables() -> list[np.ndarray]:
    allowed, start, transitions, emissions = (pickle.loads(_read(name)) for name in _HMM)
    dictionary = parse_dictionary(_read(_DICTIONARY).decode(), {pos for _, pos in start})
    return [*dictionary, *build_hmm(allowed, start, transitions, emissions, dictionary.pos_names.tolist())]


def _read(name: str) -> bytes:
    package = find_spec("jieba")
    if package is None or package.origin is None:
        raise NerlibError("the segmenter needs jieba's dictionary; run: pip install jieba==0.42.1")
    return (Path(package.origin).parent / name).read_bytes()
