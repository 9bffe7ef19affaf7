"""Printing results: texts with their entities marked, or JSON."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from nerlib.terminal import printable

_COLOURS = {
    "PER": "red",
    "LOC": "green",
    "ORG": "blue",
    "DATE": "cyan",
    "TIME": "cyan",
    "MONEY": "yellow",
    "PERCENT": "magenta",
}
_OTHER_COLOURS = [f"bright_{colour}" for colour in ("red", "green", "blue", "cyan", "yellow", "magenta")]


def print_json(values: Iterable[Any], indent: int | None = None) -> None:
    """Each value on a new line; in UTF-8, whatever the locale."""
    lines = map(json.JSONEncoder(ensure_ascii=False, indent=indent).encode, values)
    click.echo("\n".join(lines).encode(errors="backslashreplace"))


def print_documents(texts: Iterable[str], entities: Iterable[Sequence[Mapping[str, Any]]]) -> None:
    """A line for each text, as in `[李明 PER]在[北京 LOC]`; in colour on a terminal."""
    click.echo("".join(f"{_highlight(text, own)}\n" for text, own in zip(texts, entities, strict=True)), nl=False)


def _highlight(text: str, entities: Sequence[Mapping[str, Any]]) -> str:
    parts, done = [], 0
    for entity in entities:
        kind = entity["type"]
        label = f"{kind} {entity['score']:.2f}" if "score" in entity else kind
        colour = _COLOURS.get(kind) or _OTHER_COLOURS[zlib.crc32(kind.encode()) % len(_OTHER_COLOURS)]
        parts += [
            printable(text[done : entity["start"]]),
            click.style(printable(f"[{entity['text']} {label}]"), colour),
        ]
        done = entity["end"]
    return "".join(parts) + printable(text[done:])
