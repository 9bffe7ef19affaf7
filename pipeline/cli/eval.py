"""`nerlib eval`: score a model on labelled data."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from nerlib.errors import NerlibError
from nerlib.terminal import printable
from pipeline.cli.options import comma_list, data_options
from pipeline.cli.printing import print_json

if TYPE_CHECKING:
    from nerlib.entities.scoring import Counts
    from nerlib.evaluation import Evaluation


@click.command("eval")
@click.argument("data", nargs=-1, required=True)
@click.option("--model", metavar="FILE", help="The model to score.  [default: the built-in one]")
@click.option(
    "--predicted", is_flag=True, help="Use no model: DATA has predicted tags after the gold, as from crf_test."
)
@click.option("--types", metavar="A,B", type=comma_list, help="Score only these types.  [default: all that DATA holds]")
@click.option("--errors", type=click.IntRange(0), metavar="N", default=0, help="List the first N errors in context.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with scores from 0 to 1.")
@data_options
def command(data: tuple[str, ...], model: str | None, predicted: bool, as_json: bool, **options: Any) -> None:
    """Score a model on labelled DATA: column files, JSON with spans, or Parquet."""
    from nerlib.evaluation import evaluate, evaluate_predicted

    if not predicted:
        evaluation = evaluate(data, model, **options)
    elif any([model, options.pop("segmented"), options.pop("min_confidence")]):
        raise NerlibError(
            "--predicted scores a column file's own tags; leave out --model, --segmented, --min-confidence"
        )
    else:
        evaluation = evaluate_predicted(data, **options)
    if as_json:
        print_json([evaluation.to_dict()], indent=2)
    else:
        click.echo("\n".join(_report(evaluation)))


def _report(evaluation: "Evaluation") -> Iterator[str]:
    from nerlib.entities.scheme import WORD

    tags = evaluation.tags
    if evaluation.plain:
        yield from _table("Label", tags.types, {"all": tags.total})
        yield f"Accuracy: {100 * evaluation.recall:.2f}"
    else:
        unit = "Word" if list(evaluation.types) == [WORD] else "Entity"
        totals = {"all, strict rule": evaluation.total, "all, conlleval's rule": evaluation.conlleval.total}
        yield from _table("Tag", tags.types, {"all but O": tags.total})
        yield f"F1 by tag, weighted by gold counts: {100 * tags.weighted_f1:.2f}\n"
        yield from _table("Type", evaluation.types, totals)
        yield f"{unit} F1: {100 * evaluation.f1:.2f}, by the strict rule, on the gold data's types"
    for note in evaluation.notes:
        yield printable(f"Note: {note}")
    for mistake in evaluation.errors:
        yield "\n" + printable(f"{mistake.source}, sentence {mistake.sentence}: {mistake.kind}, {mistake.entity}")
        yield f"  gold       {mistake.gold}\n  predicted  {mistake.predicted}"


def _table(heading: str, rows: Mapping[str, "Counts"], totals: Mapping[str, "Counts"]) -> Iterator[str]:
    from rich.cells import cell_len, set_cell_size

    named = [(printable(name), counts) for name, counts in (*rows.items(), *totals.items())]
    width = max(21, *(cell_len(name) for name, _ in named))
    yield f"{heading:{width}}" + "".join(f"{each:>11}" for each in ("Precision", "Recall", "F1", "Gold", "Predicted"))
    for name, counts in named:
        scores = "".join(f"{100 * each:11.2f}" for each in (counts.precision, counts.recall, counts.f1))
        yield f"{set_cell_size(name, width)}{scores}{counts.gold:11,}{counts.predicted:11,}"
