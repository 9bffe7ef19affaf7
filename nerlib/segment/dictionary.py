"""Words with their frequencies and parts of speech: jieba's own, and a user's on top of them."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from nerlib.errors import NerlibError
from nerlib.text.codepoints import Texts, decode, to_arrow
from nerlib.text.trie import NONE, build_trie, find_words

UserWord: TypeAlias = tuple[str, int | None, str | None]  # the word, its frequency and its part of speech

LONGEST_WORD = 255
_MOST_POS = 4096  # so that pos * 8 + 7 fits an int16
FIRST_HAN, LAST_HAN = 0x4E00, 0x9FD5
OTHER_POS, NUMBER_POS, LATIN_POS = range(3)
_FIRST_POS_NAMES = ("x", "m", "eng")
# jieba looks for words only within runs of these characters.
_MATCHABLE = re.compile(f"[{chr(FIRST_HAN)}-{chr(LAST_HAN)}a-zA-Z0-9+#&._]+")


class Dictionary(NamedTuple):
    """The words that a text can match, with the frequent ones first so that they share cache lines."""

    codes: np.ndarray  # uint16, the words end to end
    lengths: np.ndarray  # uint8
    frequencies: np.ndarray  # float64, none of them 0
    pos: np.ndarray  # int16, into pos_names
    character_pos: np.ndarray  # int16[LAST_HAN + 2]: a character keeps its part of speech even at frequency 0
    pos_names: np.ndarray  # str
    total: np.ndarray  # int64 scalar: the sum over all lines, even repeated and unmatchable ones

    def words(self) -> Texts:
        bounds = np.zeros(len(self.lengths) + 1, np.int64)
        np.cumsum(self.lengths, out=bounds[1:])
        return Texts(self.codes.astype(np.int32), bounds)


def parse_dictionary(text: str, more_pos: set[str]) -> Dictionary:
    """jieba's dict.txt, whose lines are `word frequency pos`."""
    fields = text.split()
    words, frequencies, pos = fields[::3], [int(each) for each in fields[1::3]], fields[2::3]
    names = [*_FIRST_POS_NAMES, *sorted({*pos, *more_pos}.difference(_FIRST_POS_NAMES))]
    empty = Dictionary(
        np.empty(0, np.uint16),
        np.empty(0, np.uint8),
        np.empty(0, np.float64),
        np.empty(0, np.int16),
        np.full(LAST_HAN + 2, OTHER_POS, np.int16),
        np.array(names),
        np.array(0),
    )
    return _extend(empty, dict(zip(words, zip(frequencies, pos, strict=True), strict=True)), sum(frequencies))


def add_user_words(dictionary: Dictionary, user_words: Sequence[UserWord]) -> Dictionary:
    """What `jieba.add_word` makes of each in turn. Frequency 0 removes a word."""
    words = [word for word, _, _ in user_words]
    if too_long := next((word for word in words if len(word) > LONGEST_WORD), None):
        raise NerlibError(f"the user word {too_long[:20]!r}… is over {LONGEST_WORD} characters long; remove it")
    frequencies = _frequencies(user_words)
    known = find_words(build_trie(dictionary.words()), decode(to_arrow(words)))
    usual_pos = dictionary.pos_names[np.where(known == NONE, OTHER_POS, dictionary.pos[known])].tolist()
    entries: dict[str, tuple[int, str]] = {}
    for (word, _, pos), frequency, usual in zip(user_words, frequencies, usual_pos, strict=True):
        entries[word] = frequency, pos or (entries[word][1] if word in entries else usual)
    kept = np.ones(len(dictionary.lengths), bool)
    kept[known[known != NONE]] = False
    others = dictionary._replace(
        codes=dictionary.codes[np.repeat(kept, dictionary.lengths)],
        lengths=dictionary.lengths[kept],
        frequencies=dictionary.frequencies[kept],
        pos=dictionary.pos[kept],
    )
    return _extend(others, entries, sum(frequencies))


def _extend(dictionary: Dictionary, entries: dict[str, tuple[int, str]], added_total: int) -> Dictionary:
    """Add new words, each with its frequency and part of speech."""
    entries = {word: entry for word, entry in entries.items() if _MATCHABLE.fullmatch(word)}
    names = dict.fromkeys([*dictionary.pos_names.tolist(), *(pos for _, pos in entries.values())])
    if len(names) > _MOST_POS:
        raise NerlibError(f"the user dictionary makes over {_MOST_POS} parts of speech; check its last column")
    pos_ids = {name: index for index, name in enumerate(names)}
    character_pos = dictionary.character_pos.copy()
    for word, (_, pos) in entries.items():
        if len(word) == 1:
            character_pos[ord(word)] = pos_ids[pos]
    words = sorted((word for word in entries if entries[word][0]), key=lambda word: -entries[word][0])
    return Dictionary(
        np.append(dictionary.codes, np.frombuffer("".join(words).encode("utf-16-le"), "<u2")),
        np.append(dictionary.lengths, np.array([len(word) for word in words], np.uint8)),
        np.append(dictionary.frequencies, np.array([entries[word][0] for word in words], np.float64)),
        np.append(dictionary.pos, np.array([pos_ids[entries[word][1]] for word in words], np.int16)),
        character_pos,
        np.array(list(names)),
        np.array(int(dictionary.total) + added_total),
    )


def _frequencies(user_words: Sequence[UserWord]) -> list[int]:
    """The frequency of each word. For a missing one jieba suggests just enough to keep the word whole."""
    given = [frequency for _, frequency, _ in user_words if frequency is not None]
    if len(given) == len(user_words):
        return given
    with warnings.catch_warnings(action="ignore"):  # jieba warns of its own escapes and imports.
        import jieba

    # `initialize` and `add_word` would share a file with other users and a set with other tokenizers.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    frequencies = []
    for word, frequency, _ in user_words:
        frequencies.append(tokenizer.suggest_freq(word) if frequency is None else frequency)
        tokenizer.FREQ[word] = frequencies[-1]
        tokenizer.total += frequencies[-1]
        for length in range(1, len(word)):
            tokenizer.FREQ.setdefault(word[:length], 0)
    return frequencies
