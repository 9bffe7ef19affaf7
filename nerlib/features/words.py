"""The columns that templates can name when a position is a word, a token or a row of a column file."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa

from nerlib.features.frame import Frame
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, substrings

_SPACE, _ALONE, _INSIDE_WORD, _INSIDE_NUMBER, _LETTER, _DIGIT = range(6)
_UNSPACED_SCRIPTS = (range(0x2E80, 0xA000), range(0xF900, 0xFB00))


def _shape(word: str) -> str:
    """`McDonald's` is `AaAa'a`, `B-52` is `A-0` and `北京` is `x`."""
    kinds = (
        "A" if each.isupper() else "a" if each.islower() else "0" if each.isdigit() else "x" if each.isalpha() else each
        for each in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _part(letters: slice) -> Callable[[str], str]:
    return lambda word: word.lower()[letters]


DERIVED: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "shape": _shape,
    **{f"prefix{size}": _part(slice(size)) for size in range(1, 5)},
    **{f"suffix{size}": _part(slice(-size, None)) for size in range(1, 5)},
}
COLUMNS = ("word", "pos", *DERIVED)
TOKEN_COLUMNS = ("word", *DERIVED)


def word_frame(names: list[str], sentences: Texts, words: Words, segmenter: Segmenter) -> Frame:
    """A position for each of jieba's words that is not white space."""
    import pyarrow.compute as pc

    text = substrings(sentences.codes, words.bounds[:-1], words.bounds[1:])
    kept = np.flatnonzero(pc.invert(pc.utf8_is_space(text)))
    given = {"word": text.take(kept), "pos": pa.array(segmenter.pos_names).take(words.pos[kept])}
    starts = words.bounds[kept]
    return Frame(
        np.searchsorted(starts, sentences.bounds), derive_columns(names, given), starts, words.bounds[kept + 1]
    )


def token_frame(names: list[str], sentences: Texts) -> Frame:
    """A position for each run of letters and digits, such as `Núñez`, `B-52` or `1,5`, and each other visible sign."""
    kinds = _kinds().take(sentences.codes, mode="clip")
    same_sentence = np.ones(len(kinds) + 1, bool)  # of each character and the one before it
    same_sentence[sentences.bounds] = False
    beside = np.minimum(np.roll(kinds, 1), np.roll(kinds, -1)) * (same_sentence[:-1] & same_sentence[1:])
    in_word = (
        (kinds >= _LETTER)
        | (kinds == _INSIDE_WORD) & (beside >= _LETTER)
        | (kinds == _INSIDE_NUMBER) & (beside == _DIGIT)
    )
    joined = same_sentence
    joined[1:-1] &= in_word[:-1] & in_word[1:]
    starts, lasts = (np.flatnonzero((kinds != _SPACE) & ~each) for each in (joined[:-1], joined[1:]))
    columns = derive_columns(names, {"word": substrings(sentences.codes, starts, lasts + 1)})
    return Frame(np.searchsorted(starts, sentences.bounds), columns, starts, lasts + 1)


@cache
def _kinds() -> np.ndarray:
    """By code point. The last, a sign that stands alone, serves for all that are higher."""
    by_category = {"L": _LETTER, "M": _LETTER, "N": _DIGIT, "Z": _SPACE, "C": _SPACE}
    kinds = np.array([by_category.get(unicodedata.category(chr(code))[0], _ALONE) for code in range(0xFFFE)], np.uint8)
    for script in _UNSPACED_SCRIPTS:
        kinds[script] = np.minimum(kinds[script], _ALONE)
    kinds[[*b"-.&", ord("\N{SOFT HYPHEN}")]], kinds[[*b",:"]] = _INSIDE_WORD, _INSIDE_NUMBER
    return kinds


def derive_columns(names: list[str], given: dict[str, pa.Array]) -> dict[str, pa.DictionaryArray]:
    """The named columns: those that are given, and the others from `word`."""
    columns = {name: given[name].dictionary_encode() for name in names if name in given}
    if derived := [name for name in names if name not in given]:
        word = given["word"].dictionary_encode()
        distinct = [unicodedata.normalize("NFC", each) for each in word.dictionary.to_pylist()]
        for name in derived:
            values = pa.array(map(DERIVED[name], distinct), pa.string(), size=len(distinct))
            columns[name] = pa.DictionaryArray.from_arrays(word.indices, values)
    return columns
