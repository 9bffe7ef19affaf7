"""What `nerlib tag` prints: progress, the summary, and a sample's projection."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from nerlib.errors import NerlibError
from nerlib.terminal import printable
from pipeline.cli.printing import print_documents
from pipeline.job.counts import Counts
from pipeline.job.folder import REJECTS
from pipeline.job.ledger import Ledger

if TYPE_CHECKING:
    from pipeline.job.preview import Preview

_SHOWN_CHARACTERS = 500
_TIMED_CHARACTERS = 5_000_000  # The time for fewer is nearly all start-up, so a rate would mislead.
_BAR_SECONDS, _LOG_SECONDS = 0.5, 30
_FOLLOWING_SHARE = 0.02  # of the time, at most, goes to reading receipts


def report(message: str) -> None:
    click.echo(printable(message), err=True)


@contextmanager
def showing_progress(ledger: Ledger) -> Iterator[None]:
    """A bar on a terminal, or a line now and then in a log. It follows the receipts, so it serves every runner."""
    total = max(sum(source.size for source in ledger.plan.sources().values()), 1)
    if not sys.stderr.isatty():

        def log(done: Counts) -> None:
            report(f"{done.input_bytes / total:.0%}, {done.rows:,} documents")

        with _following(ledger, _LOG_SECONDS, log):
            yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task = bar.add_task("Tagging", total=total, completed=ledger.totals().input_bytes)

        def show(done: Counts) -> None:
            bar.update(task, completed=done.input_bytes, description=f"{done.rows:,} documents")

        with _following(ledger, _BAR_SECONDS, show):
            yield


@contextmanager
def _following(ledger: Ledger, interval: float, show: Callable[[Counts], None]) -> Iterator[None]:
    over = threading.Event()

    def follow() -> None:
        took = 0.0
        while not over.wait(max(interval, took / _FOLLOWING_SHARE)):
            start = time.thread_time()
            with suppress(NerlibError, OSError):  # If the fault lasts, the job itself reports it.
                ledger.refresh()
                show(ledger.totals())
            took = time.thread_time() - start

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def print_summary(ledger: Ledger, before: Counts, seconds: float | None) -> None:
    """The totals of the whole folder, and the time of this run unless `seconds` is None."""
    totals = ledger.totals()
    by_type = ", ".join(f"{name} {count:,}" for name, count in totals.entities.most_common())
    characters, took = totals.characters - before.characters, f"{seconds:.1f} s" if seconds else ""
    if seconds and characters >= _TIMED_CHARACTERS:
        took += f", at {characters / seconds:,.0f} characters a second"
    elif seconds and totals.records == before.records:
        took += "; nothing was left to do"
    _print_lines(
        documents=f"{totals.rows:,}" + (f" ({before.rows:,} from earlier runs)" if before.rows else ""),
        characters=f"{totals.characters:,}",
        entities=f"{totals.entities.total():,}" + (by_type and f": {by_type}"),
        records=f"{totals.records:,} in = {totals.rows:,} rows + {totals.rejects:,} rejects"
        f" + {totals.blank_lines:,} blank lines",
        rejects=totals.reasons and f"{_reasons(totals)}; see {ledger.folder.path(REJECTS)}",
        files=f"{len(ledger.plan.sources()):,}" + _encodings(totals),
        time=took,
        output=ledger.folder.root,
    )


def print_preview(preview: "Preview", workers: int) -> None:
    texts, entities = preview.shown["text"].to_pylist(), preview.shown["entities"].to_pylist()
    print_documents(
        [text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…" for text in texts],
        [[entity for entity in own if entity["end"] <= _SHOWN_CHARACTERS] for own in entities],
    )
    counts, projected = preview.counts, preview.projected
    share = projected.rejects / max(projected.rows + projected.rejects, 1)
    click.echo()
    _print_lines(
        input=f"{_size(sum(source.size for source in preview.sources))} in {len(preview.sources):,} file(s)",
        sampled=f"{counts.records:,} records" + _encodings(counts),
        columns=", ".join(preview.columns),
        documents=f"about {projected.rows:,.0f}",
        rejects=f"about {projected.rejects:,.0f} ({share:.1%})" + (f"; seen: {_reasons(counts)}" if share else ""),
        output=f"about {_size(projected.output_bytes)}",
        time=f"about {timedelta(seconds=round(projected.seconds / workers))} on {workers} core(s), after start-up",
    )
    for reject in preview.rejects[:5]:
        report(f"Reject: {reject.source}, offset {reject.offset}: {reject.reason}")
    for failure in preview.failures:
        report(f"Unreadable: {failure}")


def _print_lines(**lines: object) -> None:
    for name, text in lines.items():
        if text:
            click.echo(f"{name.capitalize():<12}{printable(str(text))}")


def _reasons(counts: Counts) -> str:
    return ", ".join(f"{reason} ({count:,})" for reason, count in counts.reasons.most_common())


def _encodings(counts: Counts) -> str:
    listed = ", ".join(f"{count:,} file(s) in {name}" for name, count in counts.encodings.most_common())
    return listed and f" ({listed if len(counts.encodings) > 1 else next(iter(counts.encodings))})"


def _size(count: float) -> str:
    from rich.filesize import decimal

    return decimal(round(count))
