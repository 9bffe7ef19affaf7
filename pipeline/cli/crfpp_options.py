"""What `crf_learn` and `crf_test` share."""

from collections.abc import Callable
from typing import Any

import click

from nerlib.errors import NerlibError

encoding_option = click.option("--encoding", metavar="NAME", help="The encoding of the input.  [default: detected]")


def refused(short: str, long: str, instead: str, *, takes_value: bool = False) -> Callable[..., Any]:
    """One of CRF++'s options that nerlib lacks, with the nearest thing that it has."""

    def refuse(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        if value:
            raise NerlibError(f"nerlib has no {short} ({long}); {instead}")

    return click.option(
        short, long, is_flag=not takes_value, hidden=True, is_eager=True, expose_value=False, callback=refuse
    )
