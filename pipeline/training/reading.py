"""The first job: each labelled file is read and surveyed by a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import apache_beam as beam
import pyarrow.parquet as pq

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.formats.labelled import read_labelled
from nerlib.summary import summarise
from nerlib.training.survey import Survey, merge_surveys, survey
from pipeline.cancelling import cancellable
from pipeline.files import list_files, local_copy
from pipeline.training.work import Work

_SUMMARIES = 5


class Source(NamedTuple):
    number: int
    path: str
    argument: int  # which of the data arguments it is, or lies in
    place: int  # among the files of that folder
    weight: float


def list_sources(data: Sequence[str], weights: Sequence[float]) -> list[Source]:
    """A folder stands for its Parquet files, so that no worker holds all of it."""
    sources: list[Source] = []
    for argument, (path, weight) in enumerate(zip(data, weights, strict=True)):
        for place, file in enumerate(files_of(path)):
            sources.append(Source(len(sources), file, argument, place, weight))
    return sources


def files_of(path: str) -> list[str]:
    return [file.path for file in list_files(path, "[!_.]*.parquet")] or [path]


def read_file(path: str, reading: Mapping[str, Any]) -> Dataset | None:
    """A labelled file on any file system, whatever its confidence. None for one of `nerlib tag`'s with no rows."""
    with local_copy(path) as copy:
        try:
            return replace(read_labelled(copy, **{**reading, "min_confidence": 0.0}), source=path)
        except NerlibError as error:
            if "no labelled text" in str(error) and copy.suffix == ".parquet" and not pq.read_metadata(copy).num_rows:
                return None
            raise NerlibError(str(error).replace(str(copy), path)) from None


def add_reading(pipeline: beam.Pipeline, work: Work, sources: Sequence[Source], reading: Mapping[str, Any]) -> None:
    _ = pipeline | "List files" >> beam.Create(sources) | "Read" >> beam.Map(_read, work, reading)


def collect_surveys(
    work: Work, data: Sequence[str], sources: Sequence[Source], minimum: float
) -> tuple[list[Survey], str]:
    """A survey for each of `data`, and the summary to print. `minimum` is the confidence that was asked for."""
    surveys, summaries, confidences = zip(*(work.load(f"survey-{each.number}") for each in sources), strict=True)
    if minimum and not any(confidences):
        raise NerlibError(
            f"{', '.join(data)}: no `confidence` column; tag with --scores, or leave out --min-confidence"
        )
    merged = []
    for argument, path in enumerate(data):
        if not (
            own := [surveys[each.number] for each in sources if each.argument == argument and surveys[each.number]]
        ):
            raise NerlibError(f"{path}: there is no labelled text in it; check that it is the right file")
        merged.append(merge_surveys(path, own))
    more = [f"and {len(sources) - _SUMMARIES:,} more files"] * (len(sources) > _SUMMARIES)
    return merged, "\n".join([*filter(None, summaries[:_SUMMARIES]), *more])


def _read(source: Source, work: Work, reading: Mapping[str, Any]) -> None:
    with cancellable():
        found: tuple[Survey | None, str, bool] = None, "", False
        if (dataset := read_file(source.path, reading)) is not None:
            dataset = dataset.confident(reading.get("min_confidence", 0.0))
            summary = summarise([dataset], work.load("dev")) if source.number < _SUMMARIES else ""
            found = survey(dataset, source.weight), summary, dataset.confidence is not None
        work.save(f"dataset-{source.number}", dataset)
        work.save(f"survey-{source.number}", found)
