import json
import runpy
from collections import UserDict
from pathlib import Path
from typing import NamedTuple

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.testing.util import assert_that, equal_to

import nerlib
from pipeline.tagging import TagEntities

TEXT = "😀李明在北京"
ENTITIES = [
    {"start": 1, "end": 3, "type": "PER", "text": "李明"},
    {"start": 4, "end": 6, "type": "LOC", "text": "北京"},
]


class Pickled(UserDict):
    """Beam pickles this, whereas it cannot encode a lone surrogate in a plain dict."""


class Post(NamedTuple):
    number: int
    text: str


def test_strings_in_several_batches_with_metrics():
    with beam.Pipeline(FnApiRunner()) as pipeline:
        tagged = pipeline | beam.Create([TEXT] * 2500 + ["", None], reshuffle=False) | TagEntities()
        others = [{"text": "", "entities": []}, {"text": None, "entities": None}]
        assert_that(tagged, equal_to([{"text": TEXT, "entities": ENTITIES}] * 2500 + others))
    counters = {each.key.metric.name: each.committed for each in pipeline.result.metrics().query()["counters"]}
    assert (counters["documents"], counters["characters"], counters["entities"]) == (2502, 15000, 5000)


def test_dicts_and_rejects():
    good, bad = {"doc": {"text": TEXT}, "n": 1}, [{"n": 2}, {"doc": {"text": 3}}, {"doc": Pickled(text="\ud800")}, 4]
    (added,) = nerlib.load().annotate([TEXT], tokens=True, scores=True).to_pylist()
    with beam.Pipeline(FnApiRunner()) as pipeline:
        elements = pipeline | beam.Create([0]) | beam.FlatMap(lambda _: [*bad, good])
        tagged, rejects = elements | TagEntities(text_field="doc.text", tokens=True, scores=True).with_rejects()
        assert_that(tagged, equal_to([good | added]))
        assert_that(rejects | beam.Map(lambda each: ascii(each.element)), equal_to(list(map(ascii, bad))), "rejects")


def test_a_bad_element_otherwise_fails_the_pipeline():
    with pytest.raises(Exception, match="no field 'text', only 'body'"), beam.Pipeline(FnApiRunner()) as pipeline:
        pipeline | beam.Create([{"body": TEXT}]) | TagEntities()


@pytest.mark.parametrize("make", [lambda n: beam.Row(number=int(n), text=str(TEXT)), lambda n: Post(n, TEXT)])
def test_rows_keep_a_schema(tmp_path, make):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | beam.Create([make(7)]) | TagEntities() | beam.Reshuffle()
        rows | beam.io.WriteToParquet(str(tmp_path / "out"))
    assert pq.read_table(tmp_path).to_pylist() == [{"number": 7, "text": TEXT, "entities": ENTITIES}]


def test_a_stream_keeps_its_windows_and_timestamps(monkeypatch):
    monkeypatch.setattr("pipeline.tagging._BATCH_ELEMENTS", 3)
    stream = Stream().add_elements([beam.window.TimestampedValue(TEXT, at) for at in (1, 7)]).advance_watermark_to(20)
    stream = stream.add_elements([beam.window.TimestampedValue("好", 22)]).advance_watermark_to_infinity()

    def describe(element, at=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
        return len(element["entities"]), int(at), int(window.start)

    with beam.Pipeline("BundleBasedDirectRunner", PipelineOptions([], streaming=True)) as pipeline:
        tagged = pipeline | stream | beam.WindowInto(beam.window.SlidingWindows(10, 5)) | TagEntities()
        expected = [(2, 1, -5), (2, 1, 0), (2, 7, 0), (2, 7, 5), (0, 22, 15), (0, 22, 20)]
        assert_that(tagged | beam.Map(describe), equal_to(expected))


def test_the_pubsub_example_between_its_source_and_its_sink(caplog):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/pubsub.py"))
    with beam.Pipeline(FnApiRunner()) as pipeline:
        messages = pipeline | beam.Create([json.dumps({"text": TEXT}).encode(), b"{", b"{}"])
        tagged = example["tag_messages"](messages) | beam.Map(json.loads)
        assert_that(tagged, equal_to([{"text": TEXT, "entities": ENTITIES}]))
    assert "not JSON" in caplog.text
    assert "no field 'text'" in caplog.text
