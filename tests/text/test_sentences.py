from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerlib.text.codepoints import decode, to_arrow
from nerlib.text.markup import find_markup
from nerlib.text.sentences import LONGEST_SENTENCE, sentence_bounds


def sentences(*batch):
    texts = decode(to_arrow(batch))
    return ["".join(batch)[start:end] for start, end in pairwise(sentence_bounds(texts, find_markup(texts)))]


@pytest.mark.parametrize(
    "expected",
    [
        [],
        ["他说:“好。”", "真的?!", "是;", "对"],
        ["标题\r\n\r\n", '"正文"\t', "完。\n", "又"],
        ["J. K. 罗琳和约翰.史密斯花了3.5元.", " 好"],
        ["见", "<b>", "北京", "</b>", "<i>"],
        ["好" * 600 + ",", "好" * 600],
        ["好" * LONGEST_SENTENCE, "好"],
    ],
)
def test_cuts(expected):
    assert sentences("".join(expected)) == expected


@pytest.mark.parametrize("unit", ["1", "。", "\n", ",", "好。"])
def test_no_sentence_is_long(unit):
    assert max(map(len, sentences(unit * 100_000))) <= LONGEST_SENTENCE


@given(st.lists(st.lists(st.sampled_from(["好", "。", "”", "\n", ".", " ", "<b>", "a@b.cn"])).map("".join)))
def test_sentences_tile_the_texts(batch):
    texts = decode(to_arrow(batch))
    markup = find_markup(texts)
    bounds = sentence_bounds(texts, markup)
    assert (np.diff(bounds) > 0).all()
    assert {*texts.bounds, *markup.starts, *markup.ends} <= set(bounds)
    assert bounds[-1] == len(texts.codes)
