import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerlib.text.codepoints import decode, decode_one, to_arrow
from nerlib.text.markup import MARKUP_TYPES, find_markup


def found(text):
    return [
        (text[start:end], MARKUP_TYPES[kind]) for start, end, kind in zip(*find_markup(decode_one(text)), strict=True)
    ]


@pytest.mark.parametrize(
    ("before", "markup", "after", "kind"),
    [
        ("见 ", "https://example.com/2022/09/25/a%20b", "", "URL"),
        ("见", "http://t.cn/Ab3", "李明在北京", "URL"),
        ("见", "https://example.com/", "李明说", "URL"),
        ("见", "http://t.cn/Ab3", ",2024年发布", "URL"),
        ("[链接](", "https://example.com/a_(b)", ")3月", "URL"),
        ("", "https://example.com/map/@39.9,116.4", ". ", "URL"),
        ("", "https://zh.wikipedia.org/wiki/北京大学", " 李明", "URL"),
        ("", "https://example.com/s?q=北京&day=2024-03-05", "。", "URL"),
        ("", "https://example.com/北京.html", "", "URL"),
        ("网址:", "WWW.Example.com", "。", "URL"),
        ("在", "github.com/a/2024-03-05", "上", "URL"),
        ("写信给", "li.ming@example.com", ".", "EMAIL"),
        ("<", "12345@qq.com.cn", ">", "EMAIL"),
        ("", '<td width="100%">', "北京", "TAG"),
        ("", "<img alt='北京 > 上海 <' title=李明\n hidden />", "", "TAG"),
        ("", '<a title=\\"李明 北京\\">', "", "TAG"),
        ("北京", "</p>", "", "TAG"),
        ("", "<!-- 李明 <b> -->", "北京", "TAG"),
        ("", "<!DOCTYPE html>", "", "TAG"),
    ],
)
def test_finds(before, markup, after, kind):
    assert found(before + markup + after) == [(markup, kind)]


@pytest.mark.parametrize(
    "text", ["", "a<b 且 c>d", "<红楼梦>", "1<2,3>2", "<a href='北京", "@李明 a@b 5@3.50", "3.5/4 Node.js/Go", "www."]
)
def test_leaves_prose(text):
    assert found(text) == []


@pytest.mark.parametrize("unit", ["1", "<", "a@", "a.", "<a ", '<a b="', "<a b='\"", "<!--", "a@1.", "一"])
def test_long_repeats_hold_none(unit):
    assert found(unit * 300_000) == []


@pytest.mark.parametrize("unit", ["http://", "www.a,"])
def test_a_long_url_is_one(unit):
    assert len(found(unit * 150_000 + "北京")) == 1


PIECES = ["<a", "<", ">", " ", "=", '"', "http", "://", "www.", "a.com", "/", "@", "北", ",", "(", ")", "<!--", "-->"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=5))
def test_a_batch_equals_its_texts_alone(batch):
    spans = find_markup(decode(to_arrow(batch)))
    together = ["".join(batch)[start:end] for start, end in zip(spans.starts, spans.ends, strict=True)]
    assert together == [markup for text in batch for markup, _ in found(text)]
    assert all(together)
