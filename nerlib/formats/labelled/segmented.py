"""Text with spaces between its words, which may be written `word/POS`. Each word is an entity of type WORD."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import Dataset
from nerlib.entities.scheme import WORD, parse_label
from nerlib.errors import NerlibError
from nerlib.formats.encoding import unify_line_ends
from nerlib.text.codepoints import Texts, decode
from nerlib.text.spans import Spans

# The People's Daily corpus also brackets compounds, as in `[甲/n 乙/n]nt`, and opens each line with its number.
_WITH_POS = r"^\[?(.+)/[A-Za-z][A-Za-z0-9_]*(?:\][A-Za-z]*)?$"
_LINE_NUMBER = r"^\s*\d{8}-\d\d-\d{3}-\d{3}/m"
_SAMPLE = 10_000


def is_words_with_pos(text: str) -> bool:
    """Whether nearly all the words have a POS, which no column file's cells do."""
    words = text[:_SAMPLE].split()
    return sum(bool(re.match(_WITH_POS, word)) for word in words) > 0.9 * len(words)


def refuse_tagged_sentences(text: str, source: str) -> None:
    """A line with a whole sentence and its tags would otherwise pass for words with their POS, or for one row."""
    words, lines = text[:_SAMPLE].split(), [line for line in text[:_SAMPLE].splitlines() if line.strip()]
    suffixes = [word.rpartition("/")[2] for word in words if "/" in word]
    # A few parts of speech are spelt like tags, but none is as common as O is.
    has_slashes = len(suffixes) > 0.9 * len(words) and sum(map(_is_tag, suffixes)) > 0.3 * len(words)
    if has_slashes or sum(map(_is_tokens_then_tags, lines)) > 0.5 * len(lines):
        raise NerlibError(
            f"{source}: its lines hold whole sentences with their tags; "
            "write a token and its tag on each line, and a blank line after each sentence"
        )


def _is_tokens_then_tags(line: str) -> bool:
    """With a tab between the two. Within each, PaddleNLP parts them by U+0002, and others by spaces."""
    tokens, _, tags = (part.split() for part in line.replace("\x02", " ").rpartition("\t"))
    return len(tokens) == len(tags) > 1 and all(map(_is_tag, tags))


def _is_tag(label: str) -> bool:
    return parse_label(label) is not None


def words_to_dataset(text: str, source: str) -> Dataset:
    lines = pc.split_pattern(pa.array([unify_line_ends(text)], pa.large_string()), "\n").flatten()
    with_pos = is_words_with_pos(text)
    if with_pos:
        lines = pc.replace_substring_regex(lines, _LINE_NUMBER, "")
    lines = pc.utf8_trim_whitespace(lines)
    sentences = pc.utf8_split_whitespace(lines.filter(pc.not_equal(lines, "")))
    words = sentences.flatten()
    if with_pos:
        words = pc.replace_substring_regex(words, _WITH_POS, r"\1")
    codes, edges = decode(words)
    spans = Spans(edges[:-1], edges[1:], np.zeros(len(words), np.int32))
    return Dataset(source, Texts(codes, edges[sentences.offsets.to_numpy()]), spans, (WORD,))
