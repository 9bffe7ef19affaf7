"""`nerlib show`."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from nerlib.errors import NerlibError
from nerlib.terminal import printable
from pipeline.cli.options import tagger_options
from pipeline.cli.printing import print_documents, print_json

_BLOCK_BYTES = 1 << 20
_LONGEST_LINE = 64_000_000


@click.command("show")
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@tagger_options
@click.option("--scores", is_flag=True, help="Give each entity's probability.")
@click.option("--tokens", is_flag=True, help="With --json, also give words and parts of speech.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each text.")
@click.option("--encoding", metavar="NAME", help="The encoding of standard input.  [default: detected]")
def command(
    texts: tuple[str, ...],
    model: str | None,
    scores: bool,
    tokens: bool,
    as_json: bool,
    encoding: str | None,
    **options: Any,
) -> None:
    """Highlight the entities in each TEXT, or in each line of standard input."""
    if tokens and not as_json:
        raise click.UsageError("--tokens needs --json")
    from nerlib.tagger import load

    tagger = load(model, **options)
    for path in filter(os.path.isfile, texts):
        click.echo(f"{printable(path)} is taken as text; to tag that file, run: nerlib show < FILE", err=True)
    if not texts and sys.stdin.isatty():
        click.echo("Type a text, or Ctrl-D to end.", err=True)
    for batch in [list(texts)] if texts else _input_lines(encoding):
        rows = tagger.annotate(batch, scores=scores, tokens=tokens).to_pylist()
        if as_json:
            print_json({"text": text, **row} for text, row in zip(batch, rows, strict=True))
        else:
            print_documents(batch, [row["entities"] for row in rows])


def _input_lines(encoding: str | None) -> Iterator[list[str]]:
    """Lines as they arrive, so that typed ones are answered at once and a large file is not held whole."""
    from nerlib.formats.encoding import decode_blocks, line_end_of

    blocks = iter(partial(sys.stdin.buffer.read1, _BLOCK_BYTES), b"")  # type: ignore[union-attr]
    unfinished, length, newline = [""], 0, ""
    for text in decode_blocks(blocks, "standard input", encoding):
        newline = "\n" if newline == "\n" else line_end_of(text) or newline
        first, *others = text.split(newline or "\n")
        unfinished.append(first)
        if (length := length + len(first)) > _LONGEST_LINE:
            raise NerlibError(f"standard input has a line of over {_LONGEST_LINE:,} characters; break it up")
        if others:
            *lines, rest = "".join(unfinished), *others
            unfinished, length = [rest], len(rest)
            yield list(map(_without_marks, lines))
    if length:
        yield [_without_marks("".join(unfinished))]


def _without_marks(line: str) -> str:
    return line.removesuffix("\r").removeprefix("\ufeff")
