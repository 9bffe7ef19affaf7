import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nerlib import NerlibError
from nerlib.formats.labelled import read_labelled
from nerlib.formats.labelled.blocks import read_in_blocks

SIZE = 1000


def as_columns(records):
    def rows(record):
        tags = ["O"] * len(record["text"])
        for each in record["entities"]:
            start, end = each["start"], each["end"]
            tags[start:end] = [f"B-{each['type']}"] + [f"I-{each['type']}"] * (end - start - 1)
        return "".join(f"{token} {tag}\n" for token, tag in zip(record["text"], tags, strict=True))

    return "\n".join(map(rows, records))


FORMATS = {
    "columns": as_columns,
    "csv with a header": lambda records: "token,label\n" + as_columns(records).replace(" ", ","),
    "lines": lambda records: "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records),
    "indented": lambda records: "".join(json.dumps(each, indent=1) + "\n" for each in records),
    "words": lambda records: "".join(f"{each['text'][:2]}/nr  {each['text'][2:]}/v\n" for each in records),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_blocks_hold_what_the_whole_file_does(invent, shown, tmp_path, name, encoding, line_end):
    path = tmp_path / "data.gz"
    path.write_bytes(gzip.compress(FORMATS[name](invent(200)).replace("\n", line_end).encode(encoding)))
    blocks = list(read_in_blocks(str(path), SIZE, rename={"PER": "NAME"}))
    assert len(blocks) > 3
    assert [text for block in blocks for text in shown(block)] == shown(read_labelled(path, rename={"PER": "NAME"}))


def test_parquet(invent, shown, tmp_path):
    records = invent(200)
    pq.write_table(pa.Table.from_pylist(records), path := tmp_path / "data")
    blocks = list(read_in_blocks(str(path), SIZE))
    assert len(blocks) > 3
    assert [text for block in blocks for text in shown(block)] == shown(read_labelled(path))
    records[190]["entities"][0]["end"] = 99
    pq.write_table(pa.Table.from_pylist(records), path)
    with pytest.raises(NerlibError, match="row 190: the span"):
        list(read_in_blocks(str(path), SIZE))


def test_an_array_is_one_block(invent, tmp_path):
    (path := tmp_path / "data").write_text(json.dumps(invent(200), indent=0))
    assert list(map(len, read_in_blocks(str(path), SIZE))) == [200]


@pytest.mark.parametrize(
    ("name", "fault"), [("columns", "北 ns B-LOC\n".encode()), ("lines", b"{\n"), ("lines", b"\xff")]
)
def test_a_fault_is_named_by_its_line_in_the_file(invent, tmp_path, name, fault):
    sound = FORMATS[name](invent(200))
    (path := tmp_path / "data").write_bytes(sound.encode() + fault)
    with pytest.raises(NerlibError, match=f"data, line {len(sound.splitlines()) + 1}:"):
        list(read_in_blocks(str(path), SIZE))
