import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerlib.compiled.pinned import pin
from nerlib.entities.automaton import build_automaton, find_matches
from nerlib.entities.grammar import parse_grammar
from nerlib.errors import NerlibError
from nerlib.text.codepoints import decode_one


def matches(grammar, text):
    automaton = build_automaton(parse_grammar(grammar, "test.grammar", ("NOT", "A", "B")))
    return list(zip(*find_matches(pin(automaton), decode_one(text)), strict=True))


PATTERNS = st.recursive(
    st.sampled_from(["甲", "乙", "[甲丙]", "[^乙]"]),
    lambda inner: (
        st.builds("({} {})".format, inner, inner)
        | st.builds("({} | {})".format, inner, inner)
        | st.builds("({}{})".format, inner, st.sampled_from(["?", "*", "+", "{2}", "{1,3}"]))
    ),
    max_leaves=5,
)


@given(PATTERNS, st.text("甲乙丙", max_size=8))
def test_agrees_with_regular_expressions(pattern, text):
    regex, expected, start = re.compile(pattern.replace(" ", "")), [], 0
    while start < len(text):
        ends = [end for end in range(start + 1, len(text) + 1) if regex.fullmatch(text, start, end)]
        expected += [(start, end, 0) for end in ends[-1:]]
        start = max(ends, default=start + 1)
    assert matches(f"A: {pattern}", text) == expected


def test_contexts_exclusions_and_order():
    grammar = '# Notes\r\nx = "#"  # more\r\n  | 甲\r\n\r\nNOT: x > [丙]\r\nA: [乙] < x\r\nB: x | 丁甲\r\nNOT: 丁甲乙'
    assert matches(grammar, "甲乙#乙甲丙丁甲丁甲乙") == [(0, 1, 1), (2, 3, 0), (6, 8, 1)]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("A: y", "a name defined above but found y"),
        ("A: (x", r"expected \) but found the end"),
        ("A: x)", r"expected the end but found \)"),
        ("A: x |", "but found the end"),
        ('A: "x', 'but found "'),
        ("C: x", "expected = but found :"),
        ("x = 乙", "already defined"),
        ("A: x > 甲乙", "a context is one character"),
    ],
)
def test_mistakes_are_named_by_line(statement, problem):
    with pytest.raises(NerlibError, match=f"test.grammar, line 2: .*{problem}"):
        matches(f"x = 甲\n{statement}", "")
