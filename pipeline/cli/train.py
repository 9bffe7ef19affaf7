"""`nerlib train`."""

from typing import Any

import click

from pipeline.cli.data_options import data_options


@click.command("train")
@click.argument("data", nargs=-1, required=True)
@click.option("--output", required=True, metavar="FILE", help="Where to write the model.")
@click.option("--dev", multiple=True, metavar="DATA", help="Labelled data to score as training goes.")
@click.option("--template", default="default", metavar="FILE", help="A template file, or a built-in one's name.")
@click.option("--algorithm", type=click.Choice(["lbfgs", "online"]), default="online")
@click.option("--l1", type=click.FloatRange(0), default=0.0)
@click.option("--l2", type=click.FloatRange(0), default=0.0)
@click.option("--max-iterations", type=click.IntRange(1), default=8)
@click.option("--workers", type=click.IntRange(1))
@data_options
def command(data: tuple[str, ...], dev: tuple[str, ...], **options: Any) -> None:
    """Train a model on labelled DATA."""
    from nerlib.training.train import train

    train(data, dev=dev or None, report=click.echo, **options)
