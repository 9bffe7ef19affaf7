"""The `nerlib` command. Each subcommand is the `command` of a module here, which imports numba and Beam late."""

import atexit
import gc
import io
import logging
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click

from nerlib.errors import NerlibError

_COMMANDS = ("tag", "show", "query", "report", "train", "eval", "inspect", "crf_learn", "crf_test")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            return import_module(f"{__name__}.{cmd_name}").command
        if not ctx.resilient_parsing and (close := get_close_matches(cmd_name, _COMMANDS, n=1)):
            ctx.fail(f"No such command {cmd_name!r}; did you mean {close[0]}?")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `nerlib show | head` should.
        except NerlibError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; give smaller files or fewer --workers, or add memory") from error
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(message) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="nerlib")
def main() -> None:
    """Find people, places, organisations, dates and amounts in Chinese text."""
    # numba and Beam make many objects that live to the end, and searching those for cycles slows starting and stopping.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale such as GBK lacks some characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The library's notices are plain lines, whatever format Beam gives the root logger.
    notices = logging.getLogger("nerlib")
    notices.handlers, notices.propagate = [logging.StreamHandler(sys.__stderr__)], False
