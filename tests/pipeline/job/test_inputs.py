import base64
import csv
import datetime
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nerlib


def write(path, texts, encoding="utf-8", newline="\n"):
    kind = path.name.split(".")[1]
    if kind == "parquet":
        return pq.write_table(pa.table({"text": texts}), path, row_group_size=40)
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([["text"], *([text] for text in texts)])
    records = [json.dumps({"text": text}, ensure_ascii=False) for text in texts]
    content = {
        "txt": "\n".join(texts),
        "jsonl": "\n".join(records),
        "json": "[" + ",\n".join(records) + "]",
        "csv": table.getvalue(),
        "tsv": "\n".join(["text", *texts]),
    }[kind]
    with pa.output_stream(path) as file:
        return file.write(content.replace("\n", newline).encode(encoding))


def write_records(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_every_format_encoding_and_compression_gives_the_same_rows(tag, corpus, out, rows_of, lines, small_parts):
    texts = lines * 8
    write(corpus / "a.parquet", texts)
    for kind in ("txt", "jsonl", "json", "csv", "tsv"):
        for encoding, newline, suffix in [
            ("utf-8", "\n", ".zst"),
            ("utf-8-sig", "\r\n", ".bz2"),
            ("gb18030", "\r\n", ""),
            ("utf-16", "\r\n", ""),
            ("utf-16-be", "\n", ".gz"),
        ]:
            write(corpus / f"{encoding}.{kind}{suffix}", texts, encoding, newline)
    printed = tag("--tokens", "--scores")
    expected = nerlib.load().annotate(texts, tokens=True, scores=True).append_column("text", pa.array(texts))
    assert [{name: row[name] for name in expected.schema.names} for row in rows_of(out)] == expected.to_pylist() * 26
    assert len({row["id"] for row in rows_of(out)}) == 26 * len(texts)
    assert len(list(out.glob("*.parquet"))) > 52
    assert "5 file(s) in gb18030" in printed
    assert all(path.match("part-*.parquet") or path.name.startswith("_") for path in out.iterdir())


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("big5-cp950", "big5hkscs"),
        ("big5-hkscs", "big5hkscs"),
        ("gb2312", "gb18030"),
        ("gbk-crlf", "gb18030"),
        ("utf8-bom", "utf-8"),
    ],
)
def test_real_files(tag, corpus, out, rows_of, shared, name, encoding):
    (corpus / "a.txt").write_bytes(data := (shared / f"data/encodings/{name}.txt").read_bytes())
    assert f"1 ({encoding})" in tag()
    lines = data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    assert [row["text"] for row in rows_of(out)] == [line for line in lines if line.strip()]


def test_a_damaged_gbk_file_suggests_the_encoding(tag, corpus, out, rows_of, shared):
    (corpus / "a.txt").write_bytes((shared / "data/encodings/gbk-damaged.txt").read_bytes())
    assert "--encoding (such as gb18030)" in tag(status=1)
    assert "not valid gb18030" in tag("--encoding", "GB18030", "--overwrite", "--max-rejects", "50%")


def test_a_name_broken_by_wrapping_is_found(tag, corpus, out, rows_of):
    (corpus / "a.txt").write_bytes("这本书介绍了德国思想家马克\r\n思的生平。\r\n\r\n第二段。\r\n".encode())
    tag("--document", "paragraph")
    assert [[entity["text"] for entity in row["entities"]] for row in rows_of(out)] == [["德国", "马克\n思"], []]


def test_fields_keep_one_schema_and_the_rest_goes_to_extra(tag, corpus, out, rows_of):
    usual = {"doc": {"body": "甲"}, "key": 2**70, "n": 1, "day": "2024-03-05", "ID": "x"}
    write_records(corpus / "a.jsonl", usual, usual | {"key": "k"})
    options = ["--text-field", "doc.body", "--id-field", "key"]
    tag(*options)
    write_records(corpus / "b.jsonl", {"doc": {"body": "乙"}, "n": "one", "new": [1]})
    tag(*options)
    first, second, third = rows_of(out)
    assert list(first) == ["id", "source", "offset", "text", "entities", "doc", "n", "day", "extra"]
    assert (first["id"], second["id"], third["id"]) == (str(2**70), "k", f"{corpus}/b.jsonl:0")
    assert (first["text"], first["n"], first["day"], json.loads(first["doc"])) == ("甲", 1, "2024-03-05", usual["doc"])
    assert [json.loads(row["extra"]) for row in (first, third)] == [{"ID": "x"}, {"n": "one", "new": [1]}]
    tag(*options, "--keep", "day", "--overwrite")
    assert [list(row.items())[5:] for row in rows_of(out)][1] == [("day", "2024-03-05"), ("extra", None)]


def test_parquet_keeps_its_types_and_csv_its_strings(tag, corpus, out, rows_of):
    own = {
        "when": [datetime.datetime(2024, 3, 5)] * 2,
        "tags": [["a"], []],
        "view": pa.array(["a", "b"], pa.string_view()),
        "kind": pa.array(["x", "y"]).dictionary_encode(),
    }
    pq.write_table(pa.table({"text": ["甲", None], "entities": [[{"a": 1}], []], **own}), corpus / "a.parquet")
    (corpus / "b.csv").write_text('code,text,code,\n007,"乙\n丙",NA,\n', encoding="utf-8")
    assert "3 in = 2 rows + 1 rejects" in tag("--max-rejects", "50")
    first, second = rows_of(out)
    assert (
        pq.read_table(out, columns=list(own)).schema.types
        == pq.read_table(corpus / "a.parquet", columns=list(own)).schema.types
    )
    assert (first["tags"], first["extra"]) == (["a"], '{"entities":[{"a":1}]}')
    assert [second[name] for name in ("offset", "text", "code", "code_3")] == [0, "乙\n丙", "007", "NA"]


def test_parquet_files_that_promise_different_things_go_together(tag, corpus, out, rows_of):
    """Spark marks columns as never null, and pandas numbers a few categories in 8 bits."""
    author = pa.struct([pa.field("age", pa.int64(), nullable=False)])
    for name in "ab":
        text = pa.field("text", pa.string(), nullable=name == "a")
        schema = pa.schema([text, ("kind", pa.dictionary(pa.int8(), pa.string())), ("author", author)])
        rows = [{"text": "甲", "kind": f"{name}{number}", "author": {"age": number}} for number in range(100)]
        pq.write_table(pa.Table.from_pylist(rows, schema), corpus / f"{name}.parquet")
    (corpus / "c.txt").write_text("乙", encoding="utf-8")
    tag()
    expected = [(f"{name}{number}", {"age": number}, None) for name in "ab" for number in range(100)]
    assert [(row["kind"], row["author"], row["extra"]) for row in rows_of(out)] == [*expected, (None, None, None)]


def test_only_a_long_run_gives_its_rate(tag, corpus, monkeypatch):
    monkeypatch.setattr("pipeline.cli.tag_reports._TIMED_CHARACTERS", 10)
    (corpus / "a.txt").write_text("甲" * 9, encoding="utf-8")
    assert "characters a second" not in tag()
    (corpus / "b.txt").write_text("甲" * 10, encoding="utf-8")
    assert "characters a second" in tag()


def test_an_empty_cell_is_no_id(tag, corpus, out, rows_of):
    (corpus / "a.csv").write_text("code,text\n7,甲\n,乙\n", encoding="utf-8")
    tag("--id-field", "code")
    assert [row["id"] for row in rows_of(out)] == ["7", f"{corpus / 'a.csv'}:1"]


def test_rejects_are_stored_and_counted(tag, corpus, out, rows_of):
    good = '{"text": "李明在北京"}'.encode()
    records = [b"null", good, b'{"text":,', b"", b'{"text": "\xff"}', b'{"text": 5}', *[good] * 20]
    (corpus / "a.jsonl").write_bytes(data := b"\n".join(records))
    printed = tag(status=1)
    assert "26 in = 21 rows + 4 rejects + 1 blank lines" in printed
    assert "16.0% of the records read were rejected" in printed
    assert f"many are in {corpus / 'a.jsonl'}" in printed
    assert not (out / "_SUCCESS").exists()
    rejects = [json.loads(line) for path in out.glob("_rejects/*") for line in path.read_bytes().splitlines()]
    assert [
        (each["offset"], base64.b64decode(each["bytes"]), each["reason"].partition(":")[0]) for each in rejects
    ] == [
        (data.index(records[place]), records[place], reason)
        for place, reason in [(0, "not a JSON object"), (2, "broken JSON"), (4, "not valid utf-8"), (5, "no text")]
    ]
    tag("--max-rejects", "20%")
    assert (out / "_SUCCESS").exists()


@pytest.mark.parametrize(("bad", "good", "status"), [(40_000, 0, 1), (1100, 120_000, 0)])
def test_a_job_stops_early_only_when_too_many_rejects_are_certain(tag, corpus, out, monkeypatch, bad, good, status):
    monkeypatch.setattr("pipeline.job.plan.SMALLEST_PART", 8000)
    (corpus / "a.txt").write_bytes(b"ab\xff\xff\xffcd\n" * bad + b"abcdefg\n" * good)
    assert ("stopped early" in tag("--encoding", "utf-8", status=status)) == bool(status)
    assert (len(list(out.glob("*.parquet"))) < 16) == bool(status)


@pytest.mark.parametrize("name", ["b.txt.gz", "b.txt.bz2", "b.txt.zst", "b.json", "b.parquet"])
def test_a_truncated_file_is_named_and_can_be_replaced(tag, corpus, out, rows_of, lines, name):
    for each in ("a.txt", name, "c.txt"):
        write(corpus / each, lines)
    (corpus / name).write_bytes((corpus / name).read_bytes()[:-9])
    for _ in range(2):
        assert f"Error: {corpus / name}: " in tag("--max-rejects", "100", status=1)
        assert not (out / "_SUCCESS").exists()
        assert sum(row["source"].endswith(".txt") for row in rows_of(out)) == 2 * len(lines)
    write(corpus / name, lines)
    tag()
    assert [row["text"] for row in rows_of(out)] == lines * 3


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.jsonl", b'{"title": "a", "doc": {"body": "b"}}', [], "its fields are 'title', 'doc.body'"),
        ("a.csv", b"title,body\na,b", [], "its fields are 'title', 'body'"),
        ("a.csv", b"kind,body\ntext,b", [], "its fields are 'kind', 'body'"),
        pytest.param("a.csv", b"text" + b",field" * 20_000, [], "first row is over 64 KB", id="wide"),
        ("a.txt", b"a", ["--model", __file__], "not a nerlib model"),
        ("a.jsonl", b'{"text": 5}', [], "holds no strings"),
        ("a.jsonl", b'{"text": "a"}', ["--id-field", "key"], "has no field 'key'"),
        ("a.jsonl", b'{"text": "a"}', ["--keep", "url"], "has no field 'url'"),
        ("a.txt", gzip.compress(b"a", mtime=0), [], "compressed with gzip"),
        ("a.txt", b"a", ["--model", "absent.nerlib"], "absent.nerlib: No such file"),
        ("a.txt", b"a", ["--types", "FOOD"], "FOOD"),
        ("a.txt", b"a", ["--encoding", "klingon"], "unknown encoding"),
        ("a.txt", b"a", ["absent.txt"], "absent.txt: no such file"),
        ("a.txt", b"a", ["--tokenz"], "--tokenz"),
    ],
)
def test_a_job_that_cannot_run_says_why_and_writes_nothing(tag, corpus, out, name, content, options, message):
    (corpus / name).write_bytes(content)
    (line,) = tag(*options, status=1).splitlines()
    assert message in line
    assert not out.exists()


def test_folders_globs_and_odd_names(cli, corpus, rows_of):
    for name in ["a[1].txt", "deep/b.txt", "deep/c.log", ".hidden/d.txt", "e.txt.tmp", "_f.txt", "\udcb1\udcb1.txt"]:
        (corpus / name).parent.mkdir(exist_ok=True)
        (corpus / name).write_text("text")
    (corpus / "deep/loop").symlink_to(corpus)

    def sources(*inputs):
        assert cli("tag", *inputs, "--output", corpus / "out", "--overwrite").exit_code == 0
        return [row["source"].removeprefix(f"{corpus}/") for row in rows_of(corpus / "out")]

    assert sources(corpus / "a[1].txt", corpus / "_f.txt") == ["_f.txt", "a[1].txt"]
    assert sources(corpus / "d*/*.txt", corpus / "deep/../deep/b.txt") == ["deep/b.txt"]
    assert sources(corpus) == ["\\udcb1\\udcb1.txt", "a[1].txt", "deep/b.txt", "deep/c.log"]
    assert sources(corpus / "deep/b.txt", corpus / "out") == ["deep/b.txt"]
    assert "never read" in cli("tag", corpus, "--output", corpus).output


def test_a_sample_comes_from_all_over_and_projects_the_job(cli, corpus, out, lines):
    texts = [f"#{number:05} {lines[number % len(lines)]}".encode() for number in range(40_000)]
    texts[::50] = [b"\xff" + text for text in texts[::50]]
    (corpus / "a.txt").write_bytes(b"\n".join(texts))
    printed = cli("tag", corpus, "--sample", 3, "--output", out, "--encoding", "utf-8").stdout.splitlines()
    assert [round(int(line[1:6]) / 20_000) for line in printed[:3]] == [0, 1, 2]
    figures = {line.split()[0]: line.split()[2].replace(",", "") for line in printed[4:]}
    assert int(figures["Documents"]) == pytest.approx(39_200, rel=0.02)
    assert int(figures["Rejects"]) == pytest.approx(800, rel=0.1)
    assert not out.exists()
