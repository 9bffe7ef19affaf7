"""Reading a grammar file. The top of numeric.grammar explains the notation."""

import re
from collections.abc import Sequence
from typing import NamedTuple, NoReturn, TypeAlias

from nerlib.errors import NerlibError


class Characters(NamedTuple):
    ranges: tuple[range, ...]
    negated: bool = False


class Series(NamedTuple):
    parts: tuple["Pattern", ...]


class Choice(NamedTuple):
    options: tuple["Pattern", ...]


class Loop(NamedTuple):
    """Once or more."""

    body: "Pattern"


Pattern: TypeAlias = Characters | Series | Choice | Loop


class Rule(NamedTuple):
    """`body` is of type `kind` when the single characters on each side of it match `before` and `after`."""

    kind: int
    before: Pattern
    body: Pattern
    after: Pattern


_NOTHING = Series(())
_ANY = Characters((), negated=True)
_TOKEN = re.compile(r'#.*|"[^"]+"|\[[^]]+]|\{\d+(?:,\d+)?}|[A-Za-z_]+|[^\x00-\x7f]+|\S')


def parse_grammar(text: str, source: str, kinds: Sequence[str]) -> list[Rule]:
    """The rules in file order, with names replaced by their patterns. `Rule.kind` indexes `kinds`."""
    statements: list[tuple[str, list[str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        tokens = [token for token in _TOKEN.findall(line) if not token.startswith("#")]
        if statements and line[:1].isspace():
            statements[-1][1].extend(tokens)
        elif tokens:
            statements.append((f"{source}, line {number}", tokens))
    names: dict[str, Pattern] = {}
    rules = []
    for place, (name, *tokens) in statements:
        parser = _Parser(place, tokens, names)
        if name in kinds:
            parser.expect(":")
            rules.append(parser.rule(kinds.index(name)))
        elif name in names:
            parser.fail(f"{name} is already defined; choose another name")
        else:
            parser.expect("=")
            names[name] = parser.choice()
        parser.expect("")
    return rules


class _Parser:
    """Recursive descent over one statement. The empty token is its end."""

    def __init__(self, place: str, tokens: list[str], names: dict[str, Pattern]) -> None:
        self.place, self.names = place, names
        self.tokens = ["", *reversed(tokens)]

    def fail(self, problem: str) -> NoReturn:
        raise NerlibError(f"{self.place}: {problem}")

    def take(self, token: str) -> bool:
        found = self.tokens[-1] == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            self.fail(f"expected {token or 'the end'} but found {self.tokens[-1] or 'the end'}")

    def rule(self, kind: int) -> Rule:
        before: Pattern = _ANY
        body = self.choice()
        if self.take("<"):
            before, body = body, self.choice()
        after = self.choice() if self.take(">") else _ANY
        if not (_is_one_character(before) and _is_one_character(after)):
            self.fail("a context is one character; rule out longer ones with NOT")
        return Rule(kind, before, body, after)

    def choice(self) -> Pattern:
        options = [self.series()]
        while self.take("|"):
            options.append(self.series())
        return Choice(tuple(options))

    def series(self) -> Pattern:
        parts = [self.repeat()]
        while self.tokens[-1] not in ("", "|", ")", "<", ">"):
            parts.append(self.repeat())
        return Series(tuple(parts))

    def repeat(self) -> Pattern:
        atom = self.atom()
        if self.take("+"):
            return Loop(atom)
        if self.take("*"):
            return Choice((Loop(atom), _NOTHING))
        if self.take("?"):
            return Choice((atom, _NOTHING))
        if counts := re.fullmatch(r"\{(\d+),?(\d*)}", self.tokens[-1]):
            self.tokens.pop()
            least, most = int(counts[1]), int(counts[2] or counts[1])
            return Series((atom,) * least + (Choice((atom, _NOTHING)),) * (most - least))
        return atom

    def atom(self) -> Pattern:
        token = self.tokens.pop()
        if token == "(":
            inner = self.choice()
            self.expect(")")
            return inner
        if token in self.names:
            return self.names[token]
        if re.fullmatch(r"\[.+]", token):
            negated = token[1] == "^"
            ends = re.findall(r"(.)(?:-(.))?", token[1 + negated : -1])
            return Characters(tuple(range(ord(first), ord(last or first) + 1) for first, last in ends), negated)
        if not re.fullmatch(r'".+"|[^\x00-\x7f]+', token):
            self.fail(f"expected a pattern or a name defined above but found {token or 'the end'}")
        return Series(tuple(Characters((range(code, code + 1),)) for code in map(ord, token.strip('"'))))


def _is_one_character(pattern: Pattern) -> bool:
    match pattern:
        case Choice(options):
            return all(map(_is_one_character, options))
        case Series((part,)):
            return _is_one_character(part)
    return isinstance(pattern, Characters)
