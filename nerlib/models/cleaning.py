"""Cleaning model-labelled sentences before the default model learns from them. All text here is folded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from nerlib.entities.gazetteer import build_gazetteer, find_listed
from nerlib.models.sentences import Name, Sentence, group_by_text, sentences_to_texts
from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import decode, to_arrow
from nerlib.text.markup import find_markup
from nerlib.text.spans import Spans

_MOST_MENTIONS = 300  # in one genre; a sentence with only such names teaches nothing new
_USUAL_SHARE = 0.7  # A string that is a name this often, and
_USUAL_COUNT = 3  # this many times, is taken to be one wherever it stands as whole words.
_COMMON_WORDS = ("京剧", "奥运", "中医", "中药")  # Gold news often finds a place in these, and few users would.


def strip_markup(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The stretches between URLs and tags, which is how the tagger reads them."""
    texts = sentences_to_texts(sentences)
    markup = find_markup(texts)
    pieces = []
    for (text, names), tags in zip(
        sentences, group_by_text(texts, markup._replace(types=0 * markup.types), [""]), strict=True
    ):
        for start, end in zip([0, *(tag.end for tag in tags)], [*(tag.start for tag in tags), len(text)], strict=True):
            if start < end:
                inside = [
                    Name(first - start, last - start, kind)
                    for first, last, kind in names
                    if start <= first and last <= end
                ]
                pieces.append(Sentence(text[start:end], inside))
    return pieces


def cap_repeats(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Each text once, and no more sentences about names that have been met often enough."""
    mentions: Counter[str] = Counter()
    for sentence in {sentence.text: sentence for sentence in sentences}.values():
        names = [sentence.text[start:end] for start, end, _ in sentence.names]
        if not names or min(mentions[name] for name in names) < _MOST_MENTIONS:
            mentions.update(names)
            yield sentence


class Mender:
    """Corrects the labeller's systematic errors, by what gold data and its own other labels say."""

    def __init__(self, silver: Sequence[Sentence], gold: Sequence[Sentence], brands: set[str]) -> None:
        self._segmenter = Segmenter()
        self._word_counts: Counter[str] = Counter()
        self._short_forms: Counter[str] = Counter()
        for sentence, words in zip(gold, self._words(gold), strict=True):
            self._word_counts.update(sentence.text[start:end] for start, end, _ in words)
            self._short_forms.update(_word_around(sentence, name, words) for name in sentence.names)

        everything = [*silver, *gold]
        types: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text, names in everything:
            for start, end, kind in names:
                types[text[start:end]][kind] += 1
        self._brands = brands - {text[start:end] for text, names in gold for start, end, kind in names if kind != "ORG"}
        self._usual_types = {
            name: each.most_common(1)[0][0]
            for name, each in types.items()
            if len(name) > 1 and each.total() >= _USUAL_COUNT
        }
        # Whether a place name counts inside 法国人 or 美国队 is a convention, on which the labeller is left to decide.
        self._usual_types = {name: kind for name, kind in self._usual_types.items() if kind != "LOC" or name.isascii()}
        misses = Counter(
            sentence.text[start:end]
            for sentence, missed in zip(everything, self._unlabelled(everything), strict=True)
            for start, end, _ in missed
        )
        self._usual_types = {
            name: kind
            for name, kind in self._usual_types.items()
            if types[name].total() >= _USUAL_SHARE * (types[name].total() + misses[name])
        }

    def mend(self, sentences: Sequence[Sentence]) -> Iterator[Sentence]:
        for sentence, words, missed in zip(sentences, self._words(sentences), self._unlabelled(sentences), strict=True):
            names = [
                name for name in sentence.names if not self._is_part_of_a_word(_word_around(sentence, name, words))
            ]
            names = [
                name._replace(type="ORG") if sentence.text[name.start : name.end] in self._brands else name
                for name in names + missed
            ]
            yield Sentence(sentence.text, sorted(names))

    def _is_part_of_a_word(self, word: str) -> bool:
        """Whether a one-character name in this word is wrong. Gold data decides: 中文 has none, but 中方 has."""
        return word.startswith(_COMMON_WORDS) or 2 * self._short_forms[word] < self._word_counts[word]

    def _words(self, sentences: Sequence[Sentence]) -> list[list[Name]]:
        """The dictionary's words of two or more characters."""
        texts = sentences_to_texts(sentences)
        words = self._segmenter.segment(texts)
        spans = Spans(words.bounds[:-1], words.bounds[1:], 0 * words.pos)
        return group_by_text(texts, spans.take((words.entries >= 0) & (np.diff(words.bounds) > 1)), [""])

    def _unlabelled(self, sentences: Sequence[Sentence]) -> Iterator[list[Name]]:
        """Where a usual name stands as whole words, and no label touches it."""
        texts = sentences_to_texts(sentences)
        edges = np.zeros(len(texts.codes) + 1, bool)
        edges[self._segmenter.segment(texts).bounds] = True
        gazetteer = build_gazetteer(decode(to_arrow(list(self._usual_types))), np.arange(len(self._usual_types)))
        found = group_by_text(texts, find_listed(gazetteer, texts, edges), list(self._usual_types.values()))
        for sentence, matches in zip(sentences, found, strict=True):
            yield [
                match
                for match in matches
                if not any(start < match.end and match.start < end for start, end, _ in sentence.names)
            ]


def _word_around(sentence: Sentence, name: Name, words: Sequence[Name]) -> str:
    """The longer word that a one-character name lies in, or nothing."""
    around = (sentence.text[start:end] for start, end, _ in words if start <= name.start < end)
    return next(chain(around, [""])) if name.end - name.start == 1 else ""
