"""jieba's user dictionaries: a word a line, then optionally its frequency, then optionally its part of speech."""

import re
from pathlib import Path

from nerlib.errors import NerlibError
from nerlib.formats.encoding import LARGEST_DICTIONARY, read_text, unify_line_ends
from nerlib.segment.dictionary import LONGEST_WORD, UserWord

_FREQUENCY_DIGITS = 12
_LINE = re.compile(r"(.+?)(?: (\d+))?(?: ([a-z]+))?")
_CHINESE_WORD_AND_NUMBER = re.compile(r"(?=\S*[一-鿕])\S+ [-+]?\d[\d.,eE+]*( \S+)?")


def read_user_dict(path: str | Path) -> list[UserWord]:
    """The words as `jieba.load_userdict` reads them.

    jieba takes a line that it cannot split for one word, which never matches. Here any white space parts fields, as do
    commas if every line has one, and a Chinese word with a malformed frequency or part of speech is an error.
    """
    lines = unify_line_ends(read_text(path, limit=LARGEST_DICTIONARY)).split("\n")
    if all("," in line for line in lines if line.strip()):
        lines = [line.replace(",", " ") for line in lines]
    words = []
    for number, line in enumerate(lines, 1):
        if fields := line.lstrip("\ufeff").split():
            words.append(_parse(" ".join(fields), f"{path}, line {number}"))
    return words


def _parse(line: str, place: str) -> UserWord:
    match = _LINE.fullmatch(line)
    if match is None or len(match[1]) > LONGEST_WORD:
        raise NerlibError(f"{place}: a word may have at most {LONGEST_WORD} characters; put each on a line of its own")
    word, frequency, pos = match.groups()
    # A frequency or a part of speech that is malformed is left as part of the word.
    is_malformed = not frequency and _CHINESE_WORD_AND_NUMBER.fullmatch(word)
    if is_malformed or len(frequency or "") > _FREQUENCY_DIGITS:
        raise NerlibError(
            f"{place}: cannot read {line[:80]!r}; write the word, then a frequency of up to {_FREQUENCY_DIGITS} "
            "digits, then a part of speech in lower-case letters, as in '云计算 5 n'"
        )
    return word, int(frequency) if frequency else None, pos
