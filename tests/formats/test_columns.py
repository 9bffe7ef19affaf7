import pytest

from nerlib.errors import NerlibError
from nerlib.formats.columns import MAX_COLUMNS, split_columns


def split(text):
    columns, bounds, lines = split_columns(text, "f")
    return [column.to_pylist() for column in columns], bounds.tolist(), lines.tolist()


def test_rows_bounds_and_lines():
    assert split("\n甲 a\r\n#\t\tb \r\n \r\n\r\n乙  c") == ([["甲", "#", "乙"], ["a", "b", "c"]], [0, 2, 3], [2, 3, 6])


def test_one_column_and_none():
    assert split("甲\n乙\n") == ([["甲", "乙"]], [0, 2], [1, 2])
    assert split(" \n") == ([], [0], [])


def test_space_tokens_and_indented_rows():
    assert split("甲 O\n  O\n\u3000 O\n 乙 O")[0] == [["甲", " ", "\u3000", "乙"], ["O"] * 4]


def test_nothing_is_guessed():
    assert split("海,B,O\n-DOCSTART-\n#")[0] == [["海,B,O", "-DOCSTART-", "#"]]


def test_ragged_rows():
    with pytest.raises(NerlibError, match="f, line 2: 2 columns, but line 1 has 3"):
        split("北 ns B-LOC\n京 I-LOC\n")


def test_too_many_columns():
    with pytest.raises(NerlibError, match="the limit is"):
        split("a " * (MAX_COLUMNS + 1))
