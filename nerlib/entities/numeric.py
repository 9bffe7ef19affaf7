"""DATE, TIME, MONEY and PERCENT, as numeric.grammar defines them."""

import zlib
from functools import cache
from pathlib import Path

from nerlib.compiled.pinned import Pinned, pin
from nerlib.compiled.tables import cached_arrays
from nerlib.entities import automaton, grammar
from nerlib.entities.automaton import Automaton, build_automaton, find_matches
from nerlib.entities.grammar import parse_grammar
from nerlib.schema import NUMERIC_TYPES
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans

GRAMMAR = Path(__file__).with_suffix(".grammar")


def find_numeric(texts: Texts) -> Spans:
    """The expressions in folded texts. Types index `NUMERIC_TYPES`."""
    return find_matches(numeric_automaton(), texts)


@cache
def numeric_automaton() -> Pinned[Automaton]:
    sources = (GRAMMAR, Path(grammar.__file__), Path(automaton.__file__))
    checksum = zlib.crc32(b"".join(source.read_bytes() for source in sources))
    return pin(Automaton(*cached_arrays(f"numeric-{checksum:08x}", _build)))


def _build() -> Automaton:
    return build_automaton(parse_grammar(GRAMMAR.read_text("utf-8-sig"), GRAMMAR.name, ("NOT", *NUMERIC_TYPES)))
