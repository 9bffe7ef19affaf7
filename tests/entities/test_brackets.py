import numpy as np
import pytest

from nerlib.entities.brackets import balance
from nerlib.text.codepoints import decode, to_arrow
from nerlib.text.spans import Spans


@pytest.mark.parametrize(
    ("texts", "spans", "expected"),
    [
        (["由“青岛”号起"], [(2, 6)], ["“青岛”号"]),
        (["美国《时代》说"], [(0, 5)], ["美国《时代》"]),
        (["《时代》", "“联合会”"], [(0, 3), (5, 9)], ["时代", "联合会"]),
        (["甲(乙)丙", "“", "奥'尼尔"], [(0, 5), (5, 6), (6, 10)], ["甲(乙)丙", "“", "奥'尼尔"]),
        (["美国《时代周刊》"], [(0, 5)], ["美国《时代"]),
        (["“", "青岛”号"], [(1, 5)], ["青岛”号"]),
        (["“青岛”号"], [(0, 1), (1, 5)], ["“", "青岛”号"]),
    ],
)
def test_brackets_are_balanced_within_bounds(texts, spans, expected):
    starts, ends = np.array(spans).T.copy()
    balance(Spans(starts, ends, np.zeros(len(spans), np.int32)), *decode(to_arrow(texts)))
    assert ["".join(texts)[start:end] for start, end in zip(starts, ends, strict=True)] == expected
