"""`nerlib.train`: from labelled data to a model, on this machine."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerlib.cores import thread_count
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.formats.labelled import Data, to_datasets
from nerlib.formats.model_file import write_model
from nerlib.model import Model
from nerlib.summary import summarise
from nerlib.tagger import FilePath, Tagger
from nerlib.training.checkpoint import Checkpoint
from nerlib.training.examples import Part
from nerlib.training.limits import require_writable
from nerlib.training.local import fit_plan
from nerlib.training.options import BASELINES, Options
from nerlib.training.plan import Inputs, Plan, choose_scheme, record
from nerlib.training.survey import Survey, survey


def train(
    data: Data,
    output: FilePath | None = None,
    *,
    dev: Data | None = None,
    workers: int | None = None,
    report: Callable[[str], None] = lambda line: None,
    **options: Any,
) -> Tagger:
    """Train a model, write it to `output` if that is given, and return its tagger.

    Args:
        data: paths of labelled files, Arrow tables, or dicts with `text` and `entities`.
        output: a checkpoint is kept beside it, from which the same call resumes.
        dev: data like `data`, to score as training goes and to calibrate scores on.
        workers: threads; by default, one for each core. They do not change the model.
        report: called with the summary of the data and each line of progress, as `print` may be.
        options: those of `nerlib train`, with `_` for `-` and `start_from` for `--from`; see `Options`.
    """
    chosen, threads = Options.from_keywords(options), thread_count(workers)
    target = None if output is None else Path(output)
    if target:
        require_writable(target, _paths(data, dev, chosen.template, chosen.user_dict))
    inputs = Inputs.read(chosen)

    datasets = to_datasets(data, **chosen.reading)
    held_out = [] if dev is None else to_datasets(dev, **{**chosen.reading, "min_confidence": 0.0})
    parts = list(map(Part, datasets, chosen.weights_of(len(datasets))))
    report(summarise(datasets, held_out))
    surveys, dev_surveys = [survey(*part) for part in parts], list(map(survey, held_out))

    checkpoint = Checkpoint(None, "")
    if chosen.family == "crf":
        plan = Plan.make(chosen, inputs, surveys, dev_surveys, report)
        checkpoint = Checkpoint(target, plan.identity)
        model = fit_plan(plan, parts, held_out, checkpoint, threads, report)
    else:
        model = _other_family(
            chosen, inputs, parts, held_out, surveys, choose_scheme(surveys, dev_surveys), threads, report
        )
        model = replace(model, training=record(chosen, surveys) | model.training)
    if target:
        write_model(model, target)
        checkpoint.remove()
        report(f"Wrote {target}")
    return Tagger(model, source=str(target or "the model"))


def _other_family(
    options: Options,
    inputs: Inputs,
    parts: Sequence[Part],
    dev: Sequence[Dataset],
    surveys: Sequence[Survey],
    scheme: Scheme,
    workers: int,
    report: Callable[[str], None],
) -> Model:
    common: dict[str, Any] = {"max_iterations": options.max_iterations, "workers": workers}
    common |= {"user_words": inputs.user_words, "report": report}
    if options.family not in BASELINES:
        from nerlib.neural.train import train_neural

        return train_neural(options.family, parts, dev, scheme, encoder=options.encoder, seed=options.seed, **common)

    from nerlib.evaluation import evaluate
    from nerlib.training.baselines import train_baseline

    # Unless told otherwise, an HMM observes the token alone.
    templates = inputs.templates_for(surveys, report) if inputs.templates or options.family != "hmm" else None
    model = train_baseline(options.family, parts, scheme, templates, l1=options.l1, l2=options.l2, **common)
    if dev:
        report(f"dev F1 {100 * evaluate(dev, Tagger(model)).f1:.2f}")
    return model


def _paths(*arguments: Any) -> list[str]:
    listed = [
        each for argument in arguments for each in (argument if isinstance(argument, list | tuple) else [argument])
    ]
    return [os.fspath(each) for each in listed if isinstance(each, str | os.PathLike)]
