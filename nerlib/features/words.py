"""The columns that templates can name when a position is a word or a row of a column file."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from nerlib.features.frame import Frame
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, substrings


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


def derive_columns(names: list[str], given: dict[str, pa.Array]) -> dict[str, pa.DictionaryArray]:
    """The named columns: those that are given, and the others from `word`."""
    columns = {name: given[name].dictionary_encode() for name in names if name in given}
    if derived := [name for name in names if name not in given]:
        word = given["word"].dictionary_encode()
        distinct = word.dictionary.to_pylist()
        for name in derived:
            values = pa.array(map(DERIVED[name], distinct), pa.string(), size=len(distinct))
            columns[name] = pa.DictionaryArray.from_arrays(word.indices, values)
    return columns
