"""Sets of characters that kernels can test."""

from typing import Any

import numpy as np

from nerlib.compiled.kernels import inline

FIRST_CJK = 0x2E80  # From here on, nearly all characters are East Asian, and take two columns.
LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"


def character_set(characters: str) -> np.ndarray:
    """A table for `among`. Kernels may use it as a global."""
    codes = [ord(character) for character in characters]
    table = np.zeros(max(codes) + 1, np.bool_)
    table[codes] = True
    return table


@inline
def among(code: Any, characters: np.ndarray) -> bool:
    return code < len(characters) and characters[np.uint32(code)]


@inline
def skip(codes: np.ndarray, at: int, end: int, characters: np.ndarray) -> int:
    """The first position from `at` that holds none of `characters`, or `end`."""
    while at < end and among(codes[at], characters):
        at += 1
    return at


@inline
def is_ideograph(code: Any) -> bool:
    return 0x3400 <= code < 0xA000 or 0xF900 <= code < 0xFB00 or 0x20000 <= code < 0x40000
