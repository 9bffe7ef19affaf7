"""The first job: a worker reads each labelled file a block at a time, and surveys and saves the blocks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import apache_beam as beam

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.formats.labelled import no_confidence, read_labelled
from nerlib.formats.labelled.blocks import read_in_blocks
from nerlib.formats.labelled.tables import is_empty_parquet
from nerlib.summary import summarise
from nerlib.training.survey import Survey, merge_surveys, survey
from pipeline.cancelling import cancellable
from pipeline.files import list_files, local_copy
from pipeline.training.work import Work

BLOCK_BYTES = 8 << 20
_SUMMARIES = 5


class Source(NamedTuple):
    number: int
    path: str
    argument: int  # which of the data arguments it is, or lies in
    weight: float


class Block(NamedTuple):
    """A dataset that the first job saved."""

    name: str
    argument: int
    first_text: int  # how many of the argument's texts come before it
    texts: int
    weight: float


def list_sources(data: Sequence[str], weights: Sequence[float]) -> list[Source]:
    """A folder stands for its Parquet files."""
    files = [(file, argument, weights[argument]) for argument, path in enumerate(data) for file in files_of(path)]
    return [Source(number, *each) for number, each in enumerate(files)]


def files_of(path: str) -> list[str]:
    return [file.path for file in list_files(path, "[!_.]*.parquet")] or [path]


def read_file(path: str, reading: Mapping[str, Any], block_bytes: int | None = None) -> Iterator[Dataset]:
    """A labelled file on any file system, whatever its confidence, whole or in blocks. `nerlib tag`'s may have none."""
    options = {name: value for name, value in reading.items() if name != "min_confidence"}
    with local_copy(path) as copy:
        try:
            if block_bytes:
                yield from (replace(each, source=path) for each in read_in_blocks(str(copy), block_bytes, **options))
            elif not is_empty_parquet(copy):
                yield replace(read_labelled(copy, **options), source=path)
        except NerlibError as error:
            raise NerlibError(str(error).replace(str(copy), path)) from None


def add_reading(
    pipeline: beam.Pipeline, work: Work, sources: Sequence[Source], reading: Mapping[str, Any], block_bytes: int | None
) -> None:
    _ = pipeline | "List files" >> beam.Create(sources) | "Read" >> beam.Map(_read, work, reading, block_bytes)


def collect_surveys(
    work: Work, data: Sequence[str], sources: Sequence[Source], minimum: float
) -> tuple[list[Survey], list[Block], str]:
    """A survey for each of `data`, its blocks, and the summary to print. `minimum` is the confidence asked for."""
    surveys: list[Survey] = []
    blocks, summaries, has_confidence = [], [], False
    for argument, path in enumerate(data):
        parts, texts = [], 0
        for source in (each for each in sources if each.argument == argument):
            for name, part, summary, is_scored in work.load(f"surveys-{source.number}"):
                blocks.append(Block(name, argument, texts, part.texts, source.weight))
                parts.append(part)
                summaries.append(summary)
                texts, has_confidence = texts + part.texts, has_confidence or is_scored
        if not parts:
            raise NerlibError(f"{path}: there is no labelled text in it; check that it is the right file")
        surveys.append(merge_surveys(path, parts))
    if minimum and not has_confidence:
        raise no_confidence(", ".join(data))
    shown = list(filter(None, summaries))[:_SUMMARIES]
    if len(shown) < len(blocks):
        shown.append(
            f"and {len(blocks) - len(shown):,} more parts: {sum(each.texts for each in surveys):,} sentences in all"
        )
    return surveys, blocks, "\n".join(shown)


def _read(source: Source, work: Work, reading: Mapping[str, Any], block_bytes: int | None) -> None:
    surveys = []
    with cancellable() as check:
        for number, block in enumerate(read_file(source.path, reading, block_bytes)):
            check()
            name, dataset = f"{source.number}.{number}", block.confident(reading.get("min_confidence", 0.0))
            work.save(f"dataset-{name}", dataset)
            summary = summarise([dataset], work.load("dev")) if source.number < _SUMMARIES and not number else ""
            surveys.append((name, survey(dataset, source.weight), summary, dataset.confidence is not None))
        work.save(f"surveys-{source.number}", surveys)
