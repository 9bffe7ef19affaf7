"""The options that several commands have."""

import re
from collections.abc import Callable
from typing import Any

import click

from nerlib.errors import NerlibError

Decorator = Callable[[Any], Any]


def comma_list(text: str) -> list[str]:
    """The items of `A,B`, trimmed. A Chinese keyboard's comma parts them too."""
    return [item.strip() for item in re.split("[,，]", text) if item.strip()]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _parse_renames(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in comma_list(",".join(values)):
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new or "=" in new:
            raise click.BadParameter(f"{pair!r} is not OLD=NEW, as in NAME=PER")
        if renames.setdefault(old, new) != new:
            raise click.BadParameter(f"{old} is renamed to both {renames[old]} and {new}; keep one")
    return renames


encoding_option = click.option("--encoding", metavar="NAME", help="The input's encoding.  [default: detected]")

# The arguments of `nerlib.load`.
tagger_options = _together(
    click.option("--model", metavar="FILE", help="A model from `nerlib train`.  [default: the built-in one]"),
    click.option("--types", metavar="A,B", type=comma_list, help="Give just these entity types."),
    click.option("--user-dict", metavar="FILE", help="A jieba user dictionary, for segmentation."),
    click.option("--gazetteer", metavar="FILE", help="Your own names, each with its type. They win over the model."),
    click.option("--match-anywhere", is_flag=True, help="Let gazetteer names match inside words too."),
)

# The keyword arguments of `nerlib.formats.labelled.to_datasets`.
data_options = _together(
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
    encoding_option,
    click.option("--token-column", type=int, metavar="N", help="In a column file, from 0.  [default: detected]"),
    click.option("--label-column", type=int, metavar="N", help="Likewise; -1 is the last.  [default: detected]"),
    click.option("--segmented", is_flag=True, help="The data is text with spaces between its words."),
)


def refused(short: str, long: str, instead: str, *, takes_value: bool = False) -> Decorator:
    """One of CRF++'s options that nerlib lacks, with the nearest thing that it has."""

    def refuse(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        if value:
            raise NerlibError(f"nerlib has no {short} ({long}); {instead}")

    return click.option(
        short, long, is_flag=not takes_value, hidden=True, is_eager=True, expose_value=False, callback=refuse
    )
