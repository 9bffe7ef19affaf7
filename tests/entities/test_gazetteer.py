import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerlib.entities.gazetteer import build_gazetteer, find_listed
from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import decode, to_arrow


def find(names, texts, edges=None):
    edges = np.ones(len("".join(texts)) + 1, bool) if edges is None else edges
    spans = find_listed(build_gazetteer(decode(to_arrow(names)), np.arange(len(names))), decode(to_arrow(texts)), edges)
    return list(zip(*(column.tolist() for column in spans), strict=True))


@pytest.mark.parametrize("name", ["*ST海润", "约翰·史密斯", "Red Hat中国", "刘䶮", "𠮷田"])
def test_any_name_matches_whole(name):
    assert find([name], [f"关于{name}的"]) == [(2, 2 + len(name), 0)]


def test_a_prefix_of_a_name_is_no_match():
    assert find(["南", "南京大学"], ["南京路"]) == [(0, 1, 0)]


def test_word_edges():
    texts = ["中国美术馆", "国美发布财报"]
    edges = np.zeros(12, bool)
    edges[Segmenter().segment(decode(to_arrow(texts))).bounds] = True
    assert find(["国美"], texts, edges) == [(5, 7, 0)]
    assert find(["国美"], texts) == [(1, 3, 0), (5, 7, 0)]


@given(st.lists(st.text("甲乙", max_size=4)), st.lists(st.text("甲乙丙", max_size=12), max_size=3), st.data())
def test_leftmost_longest(names, texts, data):
    whole = "".join(texts)
    edges = data.draw(st.lists(st.booleans(), min_size=len(whole) + 1, max_size=len(whole) + 1))
    expected, start, limit = [], 0, 0
    for text in texts:
        limit += len(text)
        while start < limit:
            ends = [end for end in range(start + 1, limit + 1) if whole[start:end] in names and edges[end]]
            if ends and edges[start]:
                expected.append((start, ends[-1], names.index(whole[start : ends[-1]])))
                start = ends[-1]
            else:
                start += 1
    assert find(names, texts, np.array(edges)) == expected
