"""`nerlib tag`."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from nerlib.errors import NerlibError
from pipeline.cli.options import comma_list, tagger_options


def _percent(context: click.Context, parameter: click.Parameter, value: str) -> float:
    with suppress(ValueError):
        if 0 <= (percent := float(value.rstrip("%％"))) <= 100:
            return percent / 100
    raise click.BadParameter(f"{value!r} is not from 0% to 100%")


def _fields(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...] | None:
    return None if value is None else tuple(comma_list(value))


@click.command("tag", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="INPUT... [BEAM OPTIONS]")
@click.option("-o", "--output", metavar="DIR", help="The folder to write Parquet to.")
@tagger_options
@click.option("--tokens", is_flag=True, help="Add the column `tokens`: words and their POS.")
@click.option("--scores", is_flag=True, help="Add each entity's `score` and each document's `confidence`.")
@click.option(
    "--format", type=click.Choice(["text", "jsonl", "json", "csv", "tsv", "parquet"]), help="[default: by extension]"
)
@click.option("--encoding", metavar="NAME", help="Such as utf-8, gb18030, big5hkscs or utf-16.  [default: detected]")
@click.option(
    "--document",
    type=click.Choice(["line", "paragraph", "file"]),
    default="line",
    show_default=True,
    help="What one document is in plain text.",
)
@click.option("--text-field", metavar="NAME", default="text", show_default=True, help="May be a dotted path.")
@click.option("--id-field", metavar="NAME", help="The field to use as `id`.  [default: source and offset]")
@click.option("--keep", metavar="A,B", callback=_fields, help="Carry just these fields; '' for none.  [default: all]")
@click.option(
    "--max-rejects",
    metavar="PERCENT",
    default="1%",
    show_default=True,
    callback=_percent,
    help="Fail if more records than this are bad.",
)
@click.option("--sample", metavar="N", type=click.IntRange(1), help="Show N documents, project the job, write nothing.")
@click.option("--redo-changed", is_flag=True, help="Replace the rows of input files that have changed.")
@click.option("--overwrite", is_flag=True, help="Remove what an earlier job wrote in DIR, and start again.")
@click.option("--watch", is_flag=True, help="Keep tagging files as they arrive, until Ctrl-C or SIGTERM.")
@click.option(
    "--settle",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=2,
    show_default=True,
    help="How long a watched file must stay unchanged.",
)
@click.option("--workers", metavar="N", type=int, help="[default: every core]")
@click.option(
    "--runner", metavar="NAME", default="DirectRunner", show_default=True, help="Or FlinkRunner, DataflowRunner…"
)
def command(arguments: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Tag files, folders or globs, and write Parquet. The same command again does only what is missing.

    It reads text, JSON Lines, JSON arrays, CSV, TSV and Parquet, plain or as .gz, .bz2 or .zst, here or on gs:// or
    s3://. Other options go to Beam. On a cluster, --shared-disk says that every worker sees your local paths.
    """
    from pipeline.beam_options import split_positionals

    started = time.perf_counter()
    inputs, beam_arguments = split_positionals(arguments)
    if not inputs:
        raise click.UsageError("give at least one INPUT: a file, a folder or a glob")
    if not output and not options["sample"]:
        raise click.UsageError("give --output DIR, or --sample N to try the job first")
    with _interruptible():
        _tag(tuple(inputs), output, beam_arguments, options, started)


def _tag(
    inputs: tuple[str, ...], output: str | None, beam_arguments: list[str], options: dict[str, Any], started: float
) -> None:
    from nerlib.formats.encoding import codec_name
    from pipeline.cli.tag_reports import print_preview, print_summary, report, showing_progress
    from pipeline.job.batch import open_job, run_pending
    from pipeline.job.settings import Settings
    from pipeline.reading.layout import ReadOptions
    from pipeline.reading.sources import absolute
    from pipeline.runners import Runner
    from pipeline.tagger_spec import TaggerSpec

    def chosen(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names}

    runner = Runner(options["runner"], options["workers"], beam_arguments)
    options["encoding"] = options["encoding"] and codec_name(options["encoding"])
    settings = Settings(
        inputs,
        absolute(output) if output else "",
        TaggerSpec.of(**chosen("model", "types", "user_dict", "gazetteer", "match_anywhere")),
        ReadOptions(**chosen("format", "encoding", "document", "text_field", "id_field", "keep")),
        **chosen("tokens", "scores", "max_rejects", "redo_changed"),
    )
    if options["sample"]:
        from pipeline.job.preview import preview

        print_preview(preview(settings, options["sample"]), runner.workers)
        return

    with open_job(settings, runner, **chosen("overwrite", "watch")) as ledger:
        before = ledger.totals()
        try:
            if options["watch"]:
                from pipeline.job.watch import watch

                report(f"Watching {', '.join(inputs)}; Ctrl-C stops.")
                watch(ledger, runner, options["settle"], report)
            else:
                with showing_progress(ledger):
                    run_pending(ledger, runner, give_up_early=True)
        except KeyboardInterrupt:
            if not options["watch"]:
                report("Stopped. The same command resumes the job.")
                raise click.exceptions.Exit(128 + signal.SIGINT) from None
        if runner.dry_run:
            click.echo("The job's graph was built; nothing was run.")
            return
        ledger.refresh()
        ledger.conclude()
        print_summary(ledger, before, None if options["watch"] else time.perf_counter() - started)
        problems = ledger.problems()
        if ledger.pending() and not options["watch"]:
            problems.append(f"{output}: the job ended with parts missing; the same command resumes it")
        if problems:
            for problem in problems[:-1]:
                report(f"Error: {problem}")
            raise NerlibError(problems[-1])


@contextmanager
def _interruptible() -> Iterator[None]:
    """Makes SIGTERM the same as Ctrl-C, which a script's background job would otherwise ignore."""
    usual = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
