"""jieba's user dictionaries: a word a line, then optionally its frequency, then optionally its part of speech."""

import re
from pathlib import Path

from nerlib.errors import NerlibError
from nerlib.formats.encoding import read_text
from nerlib.segment.dictionary import LONGEST_WORD, UserWord

# jieba parts fields by one space and takes any other line for a word, which then never matches.
_GAP = r"[\s,;，]+"
_LINE = re.compile(rf"(.+?)(?:{_GAP}(\d+))?(?:{_GAP}([a-z]+))?")
_LIKE_FREQUENCY = re.compile(rf"{_GAP}[-+]?\d[\d.,eE+]*({_GAP}\S+)?$")
_FREQUENCY_DIGITS = 12


def read_user_dict(path: str | Path) -> list[UserWord]:
    """Each line that jieba understands means what it means to jieba. Tabs and commas may stand for its spaces."""
    words = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        if line := line.strip().strip("\ufeff,;").strip():
            try:
                words.append(_parse(line))
            except ValueError as error:
                raise NerlibError(f"{path}, line {number}: {error}") from None
    return words


def _parse(line: str) -> UserWord:
    match = _LINE.fullmatch(line) if len(line) <= 2 * LONGEST_WORD else None
    if match is None or len(match[1]) > LONGEST_WORD:
        raise ValueError(f"a word may have at most {LONGEST_WORD} characters; put each on a line of its own")
    word, frequency, pos = match.groups()
    if (frequency is None and _LIKE_FREQUENCY.search(word)) or len(frequency or "") > _FREQUENCY_DIGITS:
        raise ValueError(
            f"cannot read {line!r}; write the word, then a frequency of up to {_FREQUENCY_DIGITS} digits, "
            "then a part of speech in lower-case letters, as in '云计算 5 n'"
        )
    return word, int(frequency) if frequency else None, pos
