import datetime
import decimal
import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.reading.json_fields import JsonFields
from pipeline.reading.json_text import JSON_TEXT, to_json
from pipeline.reading.table_fields import TableFields

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)
COLUMNS = {"s": pa.string(), "i": pa.int64(), "f": pa.float64(), "b": pa.bool_(), "j": JSON_TEXT}
RECORDS = st.dictionaries(st.sampled_from([*COLUMNS, "新", '"']), VALUES)
PIECES = [*'{}[]:,"\\ -+.019eEu\t', '"a"', '"a":', "null", "true", "NaN", "\\u00e9", "中"]


def fields_of(*records):
    return JsonFields(pa.array(records, pa.large_string()))


@given(st.lists(RECORDS, min_size=1, max_size=4), st.booleans())
def test_columns_and_extra_together_give_back_the_record(records, ensure_ascii):
    fields = fields_of(*(json.dumps(record, ensure_ascii=ensure_ascii) for record in records))
    columns = {name: fields.take(name, kind).to_pylist() for name, kind in COLUMNS.items()}
    columns["j"] = [text and json.loads(text) for text in columns["j"]]
    for place, (record, extra) in enumerate(zip(records, fields.rest(None).to_pylist(), strict=True)):
        rebuilt = {name: column[place] for name, column in columns.items()} | json.loads(extra or "{}")
        assert rebuilt == dict.fromkeys(COLUMNS) | record


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=7))
def test_what_is_broken_is_what_python_refuses(pieces):
    record = '{"k":' + "".join(pieces) + "}"
    try:
        is_broken = not json.loads(record)
    except ValueError:
        is_broken = True
    assert fields_of(record, '{"k": 1}').broken.tolist() == [is_broken, False]


@pytest.mark.parametrize(
    ("literal", "kind", "value"),
    [
        ("9223372036854775807", pa.int64(), 2**63 - 1),
        ("9223372036854775808", pa.int64(), None),
        ("1.0", pa.int64(), None),
        ('"7"', pa.int64(), None),
        ("true", pa.int64(), None),
        ("7", pa.string(), None),
        ('"\\ud83d"', pa.string(), None),
        ("7", pa.float64(), 7.0),
        ("9007199254740993", pa.float64(), None),
        ("0.1234567890123456789012", pa.float64(), None),
        ("1e999", pa.float64(), None),
    ],
)
def test_a_value_that_would_change_stays_as_written(literal, kind, value):
    fields = fields_of(record := f'{{"a": {literal}}}')
    assert fields.take("a", kind).to_pylist() == [value]
    assert fields.rest(None).to_pylist() == [record if value is None else None]


def test_a_repeated_key_is_not_lost():
    fields = fields_of('{"a":1,"a":2}')
    assert (fields.take("a", pa.int64()).to_pylist(), fields.rest(None).to_pylist()) == ([2], ['{"a":1}'])


def test_arrow_values_as_json():
    row = {"s": 'a"\\\n\0中', "l": [[1, None], None, []], "f": 1.5, "b": b"\xff", "t": datetime.date(2024, 3, 5)}
    row |= {"d": decimal.Decimal("1.25"), "n": None, "o": {"x": True}}
    first, second = to_json(pa.array([None, row, None])[1:]).to_pylist()
    assert (json.loads(first), second) == (row | {"b": "/w==", "t": "2024-03-05"}, None)
    pairs = pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8()))
    assert to_json(pairs).to_pylist() == ['[{"key":"k","value":1}]']


def test_a_column_is_widened_but_never_converted():
    fields = TableFields(pa.record_batch({"a": pa.array([7], pa.int32()), "b": ["007"]}))
    assert [fields.take(name, pa.int64()).to_pylist() for name in "ab"] == [[7], [None]]
    assert fields.rest(None).to_pylist() == ['{"b":"007"}']
