import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import decode, substrings, to_arrow
from nerlib.text.wrapping import unwrap

PROSE = "昨天上午,来自杭州的工程师欧阳晓岚在会上介绍了新的排水方案,随后同事司徒文渊又补充了2024年的几项试验结果。" * 3


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


def unwrapped(batch, segmenter):
    texts = decode(to_arrow(batch))
    result = unwrap(texts, segmenter)
    if result is None:
        return batch
    joined, kept = result
    assert list(texts.codes[kept]) == list(joined.codes)
    return substrings(joined.codes, joined.bounds[:-1], joined.bounds[1:]).to_pylist()


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\r", " \n    ", "\n\t"])
@pytest.mark.parametrize(
    ("first", "second"), [("马克", "思"), ("他在北", "京工作"), ("花了300", "万元"), ("涨了12.", "5%")]
)
def test_joins_a_cut_word(first, gap, second, segmenter):
    assert unwrapped([first + gap + second], segmenter) == [first + second]


@pytest.mark.parametrize("width", [16, 17, 23, 40, 72])
def test_joins_a_wrapped_paragraph(width, segmenter):
    wrapped = textwrap.fill(PROSE, width)
    assert unwrapped([f"标题\n{wrapped}\n\n{wrapped}\n"], segmenter) == [f"标题\n{PROSE}\n\n{PROSE}\n"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "张伟\n李娜",
        "上海\n南京\n中国\n美国",
        "1\n日本\n2\n美国",
        "马克\n\n思",
        "马克\r\n \r\n思",
        "杭州市排水方案评审会议纪要之主持人张伟\n" + PROSE,
        "杭州市排水管理中心工程师\t欧阳晓岚\n宁波市排水管理中心工程师\t司徒文渊",
        "the quick brown fox jumps\nover the lazy dog",
        "12345678901234567890\n12345678901234567890",
    ],
)
def test_leaves_apart(text, segmenter):
    assert unwrap(decode(to_arrow([text])), segmenter) is None


@pytest.mark.parametrize("unit", ["\n", "张伟\n", " ", " \r"])
def test_long_repeats(unit, segmenter):
    assert unwrap(decode(to_arrow([unit * 200_000 + "\n"])), segmenter) is None


@given(st.lists(st.lists(st.sampled_from(["马克", "思", "\n", "\r", " ", "3", "月", PROSE[:20]])).map("".join)))
def test_a_batch_equals_its_texts_alone_and_loses_only_white_space(segmenter, batch):
    together = unwrapped(batch, segmenter)
    assert together == [unwrapped([text], segmenter)[0] for text in batch]
    assert ["".join(text.split()) for text in together] == ["".join(text.split()) for text in batch]
