"""`nerlib crf_learn`."""

import math
from typing import Any

import click

from nerlib.errors import NerlibError
from pipeline.cli.options import encoding_option, refused


def _algorithm(context: click.Context, parameter: click.Parameter, value: str) -> str:
    if value.upper() not in ("CRF", "CRF-L2", "CRF-L1"):
        raise NerlibError(f"nerlib has no -a {value}; use CRF-L2 or CRF-L1, or `nerlib train --algorithm online`")
    return "CRF-L1" if value.upper() == "CRF-L1" else "CRF-L2"


def _positive(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if not 0 < value < math.inf:
        raise click.BadParameter("give a number above 0")
    return value


@click.command("crf_learn", context_settings={"show_default": True})
@click.argument("template")
@click.argument("train")
@click.argument("model")
@click.option("-a", "--algorithm", default="CRF-L2", metavar="CRF-L2|CRF-L1", callback=_algorithm, help="The penalty.")
@click.option("-c", "--cost", default=1.0, callback=_positive, help="A higher cost fits the data more closely.")
@click.option("-f", "--freq", type=click.IntRange(0), default=1, help="Keep features that occur this often.")
@click.option("-m", "--maxiter", type=click.IntRange(1), default=100_000, help="The most iterations.")
@click.option("-e", "--eta", default=1e-4, callback=_positive, help="Stop when the objective falls by a smaller share.")
@click.option("-p", "--thread", type=click.IntRange(0, 1024), default=0, help="Threads; 0 is one for each core.")
@click.option("-t", "--textmodel", is_flag=True, help="Also write MODEL.txt, in CRF++'s text form.")
@encoding_option
@refused("-C", "--convert", "`nerlib crf_test -m` reads a text model as it is")
@refused("-H", "--shrinking-size", "it is for MIRA, so leave it out and use -a CRF-L2", takes_value=True)
@refused("-v", "--version", "use `nerlib --version`")
def command(
    template: str, train: str, model: str, thread: int, textmodel: bool, encoding: str | None, **settings: Any
) -> None:
    """Train on a column file with a CRF++ template, as CRF++'s crf_learn does."""
    from pathlib import Path

    from nerlib.crfpp.learn import LearnSettings, learn
    from nerlib.crfpp.text_model import crfpp_templates, write_crfpp_text
    from nerlib.features.templates import read_templates
    from nerlib.formats.model_file import write_model
    from nerlib.formats.writing import write_whole
    from nerlib.training.limits import require_writable

    require_writable(Path(model), [template, train])
    templates = read_templates(template)
    if textmodel:
        require_writable(Path(f"{model}.txt"), [template, train])
        crfpp_templates(templates, template)  # Refuses, before training, what CRF++ could not read.
    trained = learn(templates, train, LearnSettings(**settings), threads=thread, encoding=encoding, report=click.echo)
    write_model(trained, model)
    if textmodel:
        with write_whole(f"{model}.txt") as file:
            write_crfpp_text(trained, file)
