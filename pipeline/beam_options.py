"""Checking the options that are passed on to Beam, which would ignore a mistyped one."""

import argparse
import difflib
from collections.abc import Iterable, Sequence

from apache_beam.options.pipeline_options import PipelineOptions

from nerlib.errors import NerlibError


def unknown_arguments(arguments: Sequence[str]) -> list[str]:
    """The arguments that Beam's Python side does not know. A known option with a bad value is refused."""
    try:
        return _parser().parse_known_args(arguments)[1]
    except argparse.ArgumentError as error:
        raise NerlibError(f"Beam's {error}") from None


def refuse_unknown(arguments: Sequence[str], engine_options: Iterable[str] = ()) -> None:
    """Refuse any argument that is not Beam's, or one of the engine's own `--options` with its value."""
    known = set(engine_options)
    may_be_value = False
    for argument in unknown_arguments(arguments):
        name, equals, _ = argument.partition("=")
        if name not in known and (argument.startswith("--") or not may_be_value):
            known.update(_parser()._option_string_actions)
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
            remedy = f"did you mean {close[0]}?" if close else "see --help"
            raise NerlibError(f"{name} is not an option of nerlib or of Beam; {remedy}")
        may_be_value = name in known and not equals


def _parser() -> argparse.ArgumentParser:
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    parsers[0].exit_on_error = False
    return parsers[0]
