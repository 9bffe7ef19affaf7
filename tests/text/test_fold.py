import numpy as np
import pytest

from nerlib.text.codepoints import CODE_POINTS, decode_one
from nerlib.text.fold import build_fold, fold, fold_table


@pytest.fixture(scope="module")
def table():
    return fold_table(build_fold())


def folded(text, table):
    return "".join(map(chr, fold(decode_one(text).codes, table)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("臺灣ＡＢＣ公司", "台湾ABC公司"),
        ("之後於裡面說什麼", "之后于里面说什么"),
        ("衞生署屋簷", "卫生署屋檐"),
        ("１２．５％\u3000３﹪，好！", "12.5% 3%,好!"),
        ("\uf90a門", "金门"),
    ],
)
def test_folds(text, expected, table):
    assert folded(text, table) == expected


@pytest.mark.parametrize("text", ["", "乾隆是著名的什么哪吒", "Red Hat。、《》😀𠮷\0\U0010ffff"])
def test_leaves_simplified_text(text, table):
    assert folded(text, table) == text


def test_is_idempotent(table):
    once = fold(np.arange(CODE_POINTS, dtype=np.int32), table)
    assert np.array_equal(fold(once, table), once)


def test_no_pairs_change_nothing():
    assert folded("臺Ａ", fold_table(np.empty((0, 2), np.int32))) == "臺Ａ"
