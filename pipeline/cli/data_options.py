"""The options that say how to read labelled data."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _parse_renames(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in (pair for value in values for pair in value.replace("，", ",").split(",") if pair.strip()):
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new or "=" in new:
            raise click.BadParameter(f"{pair!r} is not OLD=NEW, as in NAME=PER")
        if renames.setdefault(old, new) != new:
            raise click.BadParameter(f"{old} is renamed to both {renames[old]} and {new}; keep one")
    return renames


_OPTIONS = (
    click.option(
        "--rename",
        metavar="OLD=NEW",
        multiple=True,
        callback=_parse_renames,
        help="Rename a type of the data, or drop it with OLD=O. Repeat it, or part pairs with commas.",
    ),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        default=0.0,
        help="Leave out model-labelled texts whose confidence is lower.",
    ),
    click.option("--encoding", metavar="NAME", help="The files' encoding.  [default: detected]"),
    click.option("--token-column", type=int, metavar="N", help="In a column file, from 0.  [default: detected]"),
    click.option("--label-column", type=int, metavar="N", help="Likewise; -1 is the last.  [default: detected]"),
    click.option("--segmented", is_flag=True, help="The data is text with spaces between its words."),
)


def data_options(command: Command) -> Command:
    """Give a command the keyword arguments of `nerlib.formats.labelled.to_datasets`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
