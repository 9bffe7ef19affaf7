import unicodedata

import pytest

from nerlib.errors import NerlibError
from nerlib.features.templates import BUILT_IN, Cell, parse_templates, read_templates
from nerlib.features.words import token_frame
from nerlib.text.codepoints import decode, to_arrow


def test_crfpp_notation_with_names():
    templates = parse_templates("# note\ncolumns: char, pos\n U1:%x[-1,0]/%x[ +2 ,1]/%x[0,class]/%x[0,2]\r\nB\n", "t")
    assert templates.templates[0].cells == (Cell(-1, "char"), Cell(2, "pos"), Cell(0, "class"), Cell(0, "2"))
    assert templates.has_transitions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "0 templates"),
        ("U0:%x[0,0]\n*:%x[0,0]", "line 2.*no template"),
        ("U0:%x[0]", "line 1.*%x.row,column."),
        ("U0:%x[9,0]", "at most 8 rows"),
        ("unit: line\nU0:%x[0,0]", "character, word or token"),
    ],
)
def test_a_bad_template_is_named(text, message):
    with pytest.raises(NerlibError, match=message):
        parse_templates(text, "t")


def test_a_setting_may_have_a_capital_or_a_comment():
    templates = parse_templates("Unit: word  # jieba's\nUnit:%x[0,word]", "t")
    assert (templates.unit, [str(each) for each in templates.templates]) == ("word", ["Unit:%x[0,word]"])


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(NerlibError, match="alphabetic, chinese-words, default, segmentation, textbook"):
        read_templates("textbok")


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.template")), ids=lambda path: path.stem)
def test_rewriting_keeps_the_templates(path):
    templates = read_templates(path.stem)
    again = templates.rewrite(templates.unit, templates.file_columns, {})
    assert (again.templates, again.has_transitions) == (templates.templates, True)


def tokens(*sentences, column="word"):
    frame = token_frame([column], decode(to_arrow(list(sentences))))
    values = frame.columns[column].to_pylist()
    return [values[start:end] for start, end in zip(frame.bounds, frame.bounds[1:], strict=False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¿Vio a Núñez (Málaga)?", "¿ Vio a Núñez ( Málaga ) ?"),
        ("B-52, AT&T y EE.UU. a 1,5 km, 10:30", "B-52 , AT&T y EE.UU . a 1,5 km , 10:30"),
        ("l'Europe,\tМосква\u00a0- 서울", "l ' Europe , Москва - 서울"),
        ("a北京b😀😀", "a 北 京 b 😀 😀"),
        ("Nu\u0301n\u0303ez", "Nu\u0301n\u0303ez"),
        (" ", ""),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == [expected.split()]


def test_no_token_crosses_sentences():
    assert tokens("a-", "b", "", "c", ".d") == [["a", "-"], ["b"], [], ["c"], [".", "d"]]
    assert tokens("") == [[]]


@pytest.mark.parametrize(
    ("column", "expected"),
    [("lower", ["núñez", "b-52"]), ("shape", ["Aa", "A-0"]), ("prefix2", ["nú", "b-"]), ("suffix3", ["ñez", "-52"])],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_columns_of_a_word(column, expected, form):
    assert tokens(unicodedata.normalize(form, "Núñez B-52"), column=column) == [expected]
