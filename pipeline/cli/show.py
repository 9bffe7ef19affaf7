"""`nerlib show`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from nerlib.errors import NerlibError
from pipeline.cli.options import tagger_options
from pipeline.cli.printing import print_documents

_BLOCK_BYTES = 1 << 20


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
    for batch in [list(texts)] if texts else _input_lines(encoding):
        rows = tagger.annotate(batch, scores=scores, tokens=tokens).to_pylist()
        if as_json:
            click.echo(
                "\n".join(
                    json.dumps({"text": text, **row}, ensure_ascii=False) for text, row in zip(batch, rows, strict=True)
                )
            )
        else:
            print_documents(batch, [row["entities"] for row in rows])


def _input_lines(encoding: str | None) -> Iterator[list[str]]:
    """Lines as they arrive, so that typed ones are answered at once and a large file is not held whole."""
    from codecs import getincrementaldecoder

    from nerlib.formats.encoding import codec_name, detect_encoding, other_encodings

    decoder, unfinished, lines_read = None, [""], 0
    while True:
        block = sys.stdin.buffer.read1(_BLOCK_BYTES)  # type: ignore[union-attr]
        if decoder is None and (encoding or not block.isascii() or b"\0" in block):
            encoding = codec_name(encoding) if encoding else detect_encoding(block)
            decoder = getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, final=not block) if decoder else block.decode()
        except UnicodeDecodeError as error:
            line = lines_read + error.object[: error.start].count(b"\n") + 1
            raise NerlibError(
                f"standard input, line {line}: not valid {encoding}; try --encoding {other_encodings(str(encoding))}"
            ) from None
        first, *others = text.split("\n")
        unfinished.append(first)
        if others or not block:
            lines = ["".join(unfinished), *others]
            rest = lines.pop()
            lines += [rest] if rest and not block else []
            unfinished, lines_read = [rest], lines_read + len(lines)
            if lines:
                yield [line.removesuffix("\r").removeprefix("\ufeff") for line in lines]
        if not block:
            return
