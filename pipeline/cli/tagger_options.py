"""The options that every command which tags text has."""

from collections.abc import Callable
from typing import Any

import click


def _names(context: click.Context, parameter: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else value.replace("，", ",").replace(",", " ").split()


_OPTIONS = [
    click.option("--model", metavar="FILE", help="A model from `nerlib train`.  [default: the built-in one]"),
    click.option("--types", metavar="A,B", callback=_names, help="Give just these entity types."),
    click.option("--user-dict", metavar="FILE", help="A jieba user dictionary, for segmentation."),
    click.option("--gazetteer", metavar="FILE", help="Your own names, each with its type. They win over the model."),
    click.option("--match-anywhere", is_flag=True, help="Let gazetteer names match inside words too."),
]


def tagger_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
