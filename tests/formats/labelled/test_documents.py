import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nerlib.errors import NerlibError
from nerlib.formats.labelled import read_labelled, to_datasets

TEXT, EXPECTED = "😀李明在北京", "😀[李明 PER]在[北京 LOC]"
OURS = {"text": TEXT, "entities": [{"start": 4, "end": 6, "type": "LOC"}, {"start": 1, "end": 3, "type": "PER"}]}


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.mark.parametrize(
    "record",
    [
        OURS,
        {"id": 1, "text": TEXT, "label": [[1, 3, "PER"], [4, 6, "LOC"]]},
        {"data": TEXT, "labels": [[1.0, 3.0, "PER"], [4, 6, "LOC"]]},
        {
            "text": TEXT,
            "entities": [
                {"id": 0, "start_offset": 1, "end_offset": 3, "label": "PER"},
                {"id": 1, "start_offset": 4, "end_offset": 6, "label": "LOC"},
            ],
        },
        {"text": TEXT, "label": {"PER": {"李明": [[1, 2]]}, "LOC": {"北京": [[4, 5]]}}},
    ],
)
def test_json_dialects(read, shown, record):
    assert shown(read(lines(record) + "\r\n" + lines(record))) == [EXPECTED] * 2
    assert shown(read(json.dumps([record] * 2, indent=1))) == [EXPECTED] * 2
    assert shown(to_datasets(iter([record]))[0]) == [EXPECTED]


def test_spans_are_trimmed_and_the_longest_kept(read, shown):
    spans = [[0, 9, "ORG"], [9, 11, "LOC"], [9, 13, "ORG"], [12, 14, "X"], [14, 15, "X"]]
    dataset = read(lines({"text": "Facebook 北京大学生\u3000", "label": spans}))
    assert shown(dataset) == ["[Facebook ORG] [北京大学 ORG]生\u3000"]
    assert dataset.notes == (
        "spans trimmed of white space: 1",
        "blank spans dropped: 1",
        "spans dropped for overlapping one at least as long: 2",
    )


def test_unknown_stretches_give_way_to_entities(read):
    record = OURS | {"unknown": [[0, 6], {"start": 2, "end": 4}]}
    unknown = read(lines(record, {"text": "好", "entities": [], "unknown": [[0, 1]]}, record)).unknown
    assert (unknown.starts.tolist(), unknown.ends.tolist()) == ([0, 3, 6, 7, 10], [1, 4, 7, 8, 11])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "北京", "label": [[0, 3, "LOC"]]}', r"span \[0, 3\) is empty or outside its text of 2"),
        ('{"text": "北京", "label": [[-1, 1, "LOC"]]}', "outside"),
        ('{"text": "北京", "entities": [{"start": 0, "end": 1, "type": "LOC", "text": "北京"}]}', "'北', not '北京'"),
        ('{"text": "北京", "label": [[0, 2]]}', "no type"),
        ('{"text": "北京", "label": [[0, 1.5, "LOC"]]}', "is no span"),
        ('{"text": "北京", "label": "news"}', "expected a list of spans"),
        ('{"text": "北京"}', "no `entities`"),
        ('{"content": "北京", "entities": []}', "the fields are .'content'"),
        ('{"text": "\\ud800", "entities": []}', "lone surrogate"),
        ('{"text": "北京", "entities": [', "broken JSON"),
        ('{"text": ' + "[" * 100_000, "broken JSON"),
        ("7", "expected an object"),
        ("null", "expected an object"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_record_is_named_by_line(read, line, message):
    with pytest.raises(NerlibError, match=f"data, line 3: .*{message}"):
        read(f"{lines(OURS)}\n{line}\n{lines(OURS)}")


@pytest.mark.parametrize("title", ["```json", "// exported", "null"])
def test_a_line_above_the_records(read, title):
    with pytest.raises(NerlibError, match=r"line 1: (broken JSON|expected an object)"):
        read(f"{title}\n{lines(OURS)}")


def test_a_bad_record_of_an_array_is_named_by_number(read):
    with pytest.raises(NerlibError, match="record 2 of the array"):
        read(json.dumps([OURS, {}]))


@pytest.fixture
def tagged(tmp_path):
    """A folder as `nerlib tag --scores` leaves it."""
    date = {"text": "今天", "entities": [{"start": 0, "end": 2, "type": "DATE"}]}
    for part, (record, confidence) in enumerate([(OURS, 0.7), (date, 0.5)]):
        table = pa.Table.from_pylist([record | {"source": "a", "offset": part}])
        table = table.append_column("confidence", pa.array([confidence], pa.float32()))
        pq.write_table(table, tmp_path / f"part-{part}.parquet")
    (tmp_path / "_manifest.json").write_text("{}")
    return tmp_path


def test_rule_made_types_are_left_out_of_tagger_output_only(tagged, shown):
    assert shown(read_labelled(tagged)) == [EXPECTED, "今天"]
    gold = pq.read_table(tagged).drop_columns("source")
    assert shown(to_datasets(gold)[0]) == [EXPECTED, "[今天 DATE]"]


def test_an_unfinished_job_is_noted(tagged):
    assert "has not finished" in read_labelled(tagged).notes[-1]
    (tagged / "_SUCCESS").touch()
    assert read_labelled(tagged).notes == ("rule-made types left out: DATE",)


def test_min_confidence(tagged, shown):
    assert shown(read_labelled(tagged, min_confidence=0.7)) == [EXPECTED]
    gold = pa.Table.from_pylist([OURS] * 3)
    assert [len(each) for each in to_datasets([gold, tagged], min_confidence=0.6)] == [3, 1]
    with pytest.raises(NerlibError, match="no `confidence` column"):
        to_datasets(gold, min_confidence=0.6)
    with pytest.raises(NerlibError, match="lower --min-confidence"):
        read_labelled(tagged, min_confidence=0.9)


def test_a_bad_row_is_named_by_part(tagged):
    pq.write_table(pa.Table.from_pylist([OURS, OURS | {"text": "短"}]), tagged / "part-2.parquet")
    with pytest.raises(NerlibError, match=r"part-2\.parquet, row 1: the span"):
        read_labelled(tagged)


def test_a_truncated_part(tagged):
    part = tagged / "part-1.parquet"
    part.write_bytes(part.read_bytes()[:-9])
    with pytest.raises(NerlibError, match=r"part-1\.parquet: unreadable Parquet"):
        read_labelled(tagged)


def test_tables_and_records_from_python(shown):
    assert shown(to_datasets(pa.table({"text": ["好", None], "entities": [[], None]}))[0]) == ["好", ""]
    assert shown(to_datasets([{"text": "北京", "entities": [(np.int64(0), 2, "LOC")]}])[0]) == ["[北京 LOC]"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no labelled data"),
        (3, "not int"),
        ("no/such/file", "no such file"),
        (pa.table({"text": ["好"]}), "needs one `entities` column"),
        (pa.table({"text": ["好"], "entities": ["[]"]}), "must hold lists of"),
        (pa.table({"text": ["好"], "entities": [[{"from": 0, "to": 1}]]}), "no `start`"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(NerlibError, match=message):
        to_datasets(data)
