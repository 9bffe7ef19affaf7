"""A character-for-character map to simplified, half-width text. It keeps length, so offsets hold in both."""

import unicodedata

import numpy as np

from nerlib.compiled.kernels import kernel

_IDEOGRAPHS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x323B0))
_WIDE_AND_SMALL_FORMS = ([0x3000], range(0xFE50, 0xFE6C), range(0xFF01, 0xFF5F))
# OpenCC converts these when they stand alone, but simplified text has them too: 乾隆, 著名, 什么, 哪吒, 蒜薹.
_ALREADY_SIMPLIFIED = "乾著么吒薹袷麴拚捱"


def build_fold() -> np.ndarray:
    """The characters that change, as int32 rows (from, to), from OpenCC's data. No `to` is also a `from`."""
    import opencc

    changes = {chr(code): unicodedata.normalize("NFKC", chr(code)) for block in _WIDE_AND_SMALL_FORMS for code in block}
    ideographs = [chr(code) for block in _IDEOGRAPHS for code in block if chr(code) not in _ALREADY_SIMPLIFIED]
    for conversion in ("hk2s", "tw2s", "t2s"):  # Where they disagree, the last wins.
        converted = opencc.OpenCC(conversion).convert("\n".join(ideographs)).split("\n")
        changes |= {old: new for old, new in zip(ideographs, converted, strict=True) if old != new}
    pairs = [(ord(old), ord(changes.get(new, new))) for old, new in changes.items() if old != new]
    return np.array(sorted(pairs), np.int32)


def fold_table(pairs: np.ndarray) -> np.ndarray:
    """What each code point becomes, up to the last one that changes."""
    table = np.arange(pairs[:, 0].max(initial=0) + 1, dtype=np.int32)
    table[pairs[:, 0]] = pairs[:, 1]
    return table


@kernel
def fold(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    folded = np.empty(len(codes), np.int32)
    for position in range(len(codes)):
        code = np.uint32(codes[position])
        folded[position] = table[code] if code < len(table) else codes[position]
    return folded
