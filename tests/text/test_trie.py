from hypothesis import given
from hypothesis import strategies as st

from nerlib.text.codepoints import decode, decode_one, to_arrow
from nerlib.text.trie import NONE, build_trie, find_words, longest_words

ALPHABET = "aA\0南\U0010ffff"  # Three of them share a bit in a node's mask of children.
WORDS = st.lists(st.text(ALPHABET, max_size=4), max_size=30)


def longest_prefix(words, text):
    word = max((word for word in words if word and text.startswith(word)), key=len, default=None)
    return NONE if word is None else words.index(word)


@given(WORDS, WORDS)
def test_finds_the_first_equal_word(words, others):
    found = find_words(build_trie(decode(to_arrow(words))), decode(to_arrow(words + others)))
    assert found.tolist() == [words.index(text) if text and text in words else NONE for text in words + others]


@given(WORDS, st.text(ALPHABET, max_size=20), st.sampled_from([1, 60]))
def test_longest_and_shorter_words(words, unit, repeats):
    trie, text = build_trie(decode(to_arrow(words))), unit * repeats
    assert longest_words(trie, decode_one(text).codes, None).tolist() == [
        longest_prefix(words, text[start:]) for start in range(len(text))
    ]
    assert trie.shorter.tolist() == [longest_prefix(words, word[:-1]) for word in words]
