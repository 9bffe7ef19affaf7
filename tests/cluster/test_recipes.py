"""The examples in docs/output.md. They are here because they need pandas and BigQuery's client."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
from google.cloud.bigquery import SchemaField

from tests.cluster.harness import CHECKOUT

_BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (CHECKOUT / "docs" / "output.md").read_text("utf-8"), re.DOTALL)
_SCALARS = {pa.string(): "STRING", pa.int32(): "INTEGER", pa.int64(): "INTEGER", pa.float32(): "FLOAT"}


def test_the_examples_run_and_agree(checkout):
    (checkout.home / "examples").symlink_to(CHECKOUT / "examples")
    printed = {"sh": [], "python": []}
    for language, code in _BLOCKS:
        if language in printed:
            printed[language].append(checkout.run(language, "-c", code))
    entities = pq.read_table(checkout.home / "build" / "example")["entities"].combine_chunks().flatten()
    counts = entities.field("type").value_counts().to_pylist()
    assert len(printed["python"]) == 2
    assert counts
    for output in printed["python"]:
        assert all(re.search(rf"{each['values']}\W+{each['counts']}\b", output) for each in counts)
    assert len((checkout.home / "build" / "amounts.csv").read_text("utf-8").splitlines()) > 1


def as_bigquery(field):
    if pa.types.is_list(field.type):
        return SchemaField(field.name, "RECORD", "REPEATED", fields=list(map(as_bigquery, field.type.value_type)))
    return SchemaField(field.name, _SCALARS[field.type])


def test_bigquerys_schema_is_the_outputs(cli, tmp_path):
    assert cli("tag", CHECKOUT / "examples" / "corpus.txt", "--tokens", "--scores", "--output", tmp_path).exit_code == 0
    documented = [SchemaField.from_api_repr(field) for field in json.loads(dict(_BLOCKS)["json"])]
    assert documented == [as_bigquery(field) for field in pq.read_table(tmp_path).schema]
