"""`nerlib train`: train a model on labelled data, on threads or on Beam."""

from typing import Any

import click

from nerlib.errors import NerlibError
from pipeline.beam_options import check_arguments, split_positionals
from pipeline.cli.options import comma_list, data_options
from pipeline.paths import is_remote


def _parse_weights(context: click.Context, parameter: click.Parameter, value: str | None) -> list[float] | None:
    try:
        return None if value is None else [float(each) for each in comma_list(value)]
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a number for each data file, as in 2,1") from None


@click.command("train", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, required=True, metavar="DATA... [BEAM OPTIONS]", type=click.UNPROCESSED)
@click.option("-o", "--output", required=True, metavar="FILE", help="Where to write the model.")
@click.option("--dev", multiple=True, metavar="DATA", help="Labelled data to score as training goes. Repeat for more.")
@click.option("--weights", metavar="A,B", callback=_parse_weights, help="How much each DATA counts.  [default: 1 each]")
@click.option("--from", "start_from", metavar="FILE|default", help="Continue from this model, and keep its types.")
@click.option("--template", metavar="FILE|NAME", help="Feature templates.  [default: by the data]")
@click.option("--user-dict", metavar="FILE", help="A jieba user dictionary, which the model keeps.")
@click.option("--family", metavar="NAME", help="crf (default), hmm, memm, maxent, naive-bayes, bilstm-crf, bert-crf.")
@click.option("--encoder", metavar="NAME|FOLDER", help="For bert-crf.  [default: google-bert/bert-base-chinese]")
@click.option("--algorithm", metavar="lbfgs|online", help="[default: online; lbfgs with --l1, --l2 or --runner]")
@click.option("--l1", type=float, metavar="X", help="Add X times the sum of the weights' sizes to the loss.")
@click.option("--l2", type=float, metavar="X", help="Add X times the sum of their squares.")
@click.option("--max-iterations", type=int, metavar="N", help="Passes over the data.  [default: by the data]")
@click.option(
    "--patience",
    type=int,
    metavar="N",
    help="Stop after N iterations with no better dev F1, and keep the best; 0 never stops. "
    "Without --dev, some of DATA is held out.  [default: on for online training without --max-iterations]",
)
@click.option("--dropout", type=float, metavar="X", help="The share of features that an online step leaves out.")
@click.option("--rate", type=float, metavar="X", help="The online trainer's first learning rate.")
@click.option("--damping", type=float, metavar="X", help="The greater, the less an online step moves rare features.")
@click.option("--swaps", type=int, metavar="N", help="Also train online on N copies with entities swapped around.")
@click.option("--min-count", type=int, metavar="N", help="Leave out features that are seen fewer times.")
@click.option("--max-features", type=int, metavar="N", help="Keep only the N most useful features in the model.")
@click.option("--quantise", "--quantize", is_flag=True, help="Store weights in 8 bits.")
@click.option("--seed", type=int, metavar="N", help="For the online trainer and neural models.  [default: 0]")
@click.option("--workers", type=int, metavar="N", help="Threads, or a cluster's workers.  [default: every core]")
@click.option("--shards", type=int, metavar="N", help="Parts that workers share.  [default: by the data]")
@click.option("--runner", metavar="NAME", help="Train on Beam: DirectRunner, FlinkRunner, DataflowRunner and others.")
@click.option(
    "--work-folder",
    metavar="FOLDER",
    help="For --runner: a folder that all workers can reach; give --shared-disk if local paths are on a mount that "
    "they all have.  [default: the output's name and .work]",
)
@data_options
def command(
    arguments: tuple[str, ...],
    output: str,
    dev: tuple[str, ...],
    runner: str | None,
    work_folder: str | None,
    **options: Any,
) -> None:
    """Train a model on labelled DATA: column files, JSON with spans, or Parquet.

    If it is stopped, the same command carries on from where it was.
    """
    data, beam_arguments = split_positionals(arguments)
    if runner is not None:
        from pipeline.runners import Runner
        from pipeline.training.job import train_on_beam

        engine = Runner(runner, options.pop("workers"), beam_arguments)
        train_on_beam(engine, data, output, dev=dev, work_folder=work_folder, report=click.echo, **options)
        return
    if beam_arguments:
        check_arguments(beam_arguments, for_engine=False)
    if for_beam := [*beam_arguments, *["--work-folder"] * bool(work_folder), *filter(is_remote, [*data, *dev, output])]:
        raise NerlibError(f"{for_beam[0]} needs Beam; give --runner, which is DirectRunner for this machine")

    from nerlib.training.train import train

    train(data, output, dev=dev or None, report=click.echo, **options)
