"""`nerlib report`."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import BinaryIO

import click

from nerlib.errors import NerlibError
from pipeline.beam_options import split_positionals
from pipeline.paths import is_remote


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="DIR")
@click.option("--output", "-o", "page", required=True, metavar="FILE.html", help="Where to write the page.")
@click.option("--top", type=click.IntRange(1, 100), default=10, show_default=True, help="Entities in each chart.")
@click.option("--samples", type=click.IntRange(0, 1000), default=12, show_default=True, help="Documents to show.")
def command(arguments: tuple[str, ...], page: str, top: int, samples: int) -> None:
    """Sum up the output of `nerlib tag` in one HTML page.

    It has counts, charts of the top entities and sample documents, and needs no other file. DIR may be on any Beam
    file system, with Beam's options for it, such as --s3_endpoint_url.
    """
    from nerlib.formats.writing import write_whole
    from pipeline.query.database import open_output
    from pipeline.query.report import render

    positionals, beam_arguments = split_positionals(arguments)
    if len(positionals) != 1:
        raise click.UsageError("Give one output folder.")
    (folder,) = positionals
    _check_place(page, folder)
    write: Callable[[str], AbstractContextManager[BinaryIO]] = write_whole
    if beam_arguments or is_remote(folder) or is_remote(page):  # Only these need Beam, which is slow to import.
        from pipeline.files import write_atomically
        from pipeline.runners import Runner

        Runner(beam_arguments=beam_arguments)  # It points Beam's file systems at the options.
        write = write_atomically
    with open_output(folder) as output, write(page) as file:
        file.write(render(output, top=top, samples=samples).encode(errors="replace"))
        if output.warning:
            click.echo(output.warning, err=True)
    click.echo(f"Wrote {click.format_filename(page)}", err=True)


def _check_place(page: str, folder: str) -> None:
    if not page.lower().endswith((".html", ".htm")):
        raise NerlibError(f"--output {page}: give a file name that ends in .html")
    page, folder = (path if is_remote(path) else os.path.realpath(path) for path in (page, folder))
    inside = os.path.join(folder, "")
    if page.startswith(inside) and not page.removeprefix(inside).startswith("_"):
        raise NerlibError(
            f"{page}: Parquet readers would take it for a part; put it elsewhere, or start its name with _"
        )
