"""`nerlib crf_test`."""

import os
import sys
from contextlib import nullcontext
from typing import Any

import click

from nerlib.errors import NerlibError
from pipeline.cli.options import encoding_option, refused


@click.command("crf_test")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("-m", "--model", required=True, metavar="FILE", help="A model from nerlib, or from CRF++ in either form.")
@click.option(
    "-v",
    "--verbose",
    "verbosity",
    type=click.IntRange(0, 2),
    default=0,
    help="1 adds the probabilities of the sequence and of each chosen label; 2, those of every label.",
)
@click.option("-n", "--nbest", type=click.IntRange(0), default=0, help="Give this many of the best labellings.")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write here, not to standard output.")
@click.option("--pinned", is_flag=True, help="Keep the labels in the last column, and choose those where it has ?.")
@encoding_option
@refused("-c", "--cost-factor", "it scales the weights, so edit `cost-factor:` in the text model", takes_value=True)
def command(files: tuple[str, ...], model: str, output: str, encoding: str | None, **options: Any) -> None:
    """Label each column FILE, or standard input, as CRF++'s crf_test does. The output is UTF-8."""
    from concurrent.futures import ThreadPoolExecutor

    from nerlib.crfpp.label import Labeller
    from nerlib.formats.columns import split_columns
    from nerlib.formats.encoding import decode_text, read_text
    from nerlib.formats.model_file import read_model
    from nerlib.formats.writing import write_whole

    inputs = filter(os.path.exists, (model, *files))
    if output != "-" and os.path.isfile(output) and any(os.path.samefile(each, output) for each in inputs):
        raise NerlibError(f"{output}: the output would overwrite this input; give it another name")
    with (
        ThreadPoolExecutor(1) as pool,
        nullcontext(sys.stdout.buffer) if output == "-" else write_whole(output) as sink,
    ):
        # The model is loaded while the first file is read.
        labeller = pool.submit(lambda: Labeller(read_model(model, encoding), model, **options))
        for path in files or ["-"]:
            if path == "-":
                labeller.result()  # A bad model is reported before any wait for input.
                source = "standard input"
                file = split_columns(decode_text(sys.stdin.buffer.read(), source, encoding), source)
            else:
                source, file = path, split_columns(read_text(path, encoding), path)
            for text in labeller.result().label(file, source):
                sink.write(text.data)
        sink.flush()
