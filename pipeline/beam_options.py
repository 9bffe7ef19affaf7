"""Checking the options that are passed on to Beam, which would ignore a mistyped one."""

import argparse
import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

import click

from nerlib.errors import NerlibError

_OPTION = re.compile(r"--?[a-zA-Z]")


class Arguments(NamedTuple):
    beam: list[str]
    shared_disk: bool


def split_positionals(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """A command's own positional arguments, and the options for Beam with their values. They may come in any order."""
    if not any(map(_OPTION.match, arguments)):
        return list(arguments), []
    _, rest = _parse(_our_parser(), arguments)
    _, unknown = _parse(_beam_parser(), rest)
    positionals = [each for each in unknown if not _OPTION.match(each)]
    # By identity, since an option's value may be spelt like a positional argument.
    return positionals, [each for each in arguments if not any(each is other for other in positionals)]


def check_arguments(arguments: Sequence[str], *, for_engine: bool) -> Arguments:
    """Take out `--shared-disk`, unwrap each `--engine-option`, and refuse whatever else Beam does not know."""
    ours, beams = _our_parser(), _beam_parser()
    chosen, rest = _parse(ours, arguments)
    if unknown := _parse(beams, rest)[1]:
        name = unknown[0].partition("=")[0]
        known = [*_command_options(), *ours._option_string_actions, *beams._option_string_actions]
        remedy = "give one that only the engine knows as --engine-option NAME=VALUE" if for_engine else "see --help"
        if close := difflib.get_close_matches(name, known, n=1, cutoff=0.85):
            remedy = f"did you mean {close[0]}?"
        raise NerlibError(f"{name} is not an option of nerlib or of Beam; {remedy}")
    if (chosen.engine_option or chosen.dry_run) and not for_engine:
        raise NerlibError("--engine-option and --dry_run are for a cluster; give --runner too")
    rest += [f"--{option}" for option in chosen.engine_option] + (["--dry_run=true"] if chosen.dry_run else [])
    return Arguments(rest, chosen.shared_disk)


def _command_options() -> list[str]:
    context = click.get_current_context(silent=True)
    return [name for parameter in context.command.params for name in parameter.opts] if context else []


def _parse(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    parser.exit_on_error = False
    try:
        return parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise NerlibError(f"{error.argument_name}: {error.message}") from None


def _our_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("--shared-disk", action="store_true")
    parser.add_argument("--engine-option", action="append", default=[])
    # Beam's own --dry_run needs a value, and takes "False" for true.
    parser.add_argument("--dry_run", "--dry-run", nargs="?", const="true", choices=["true", "True"])
    return parser


def _beam_parser() -> argparse.ArgumentParser:
    from apache_beam.options.pipeline_options import PipelineOptions

    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    return parsers[0]
