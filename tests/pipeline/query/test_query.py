import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def rows(cli, *arguments):
    result = cli("query", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return [tuple(row.values()) for row in json.loads(result.stdout)]


def test_without_sql_the_top_entities_by_type(cli, make_output, documents):
    folder = make_output(*documents)
    assert rows(cli, folder) == [("LOC", "北京", 2), ("LOC", "上海", 1), ("PER", "李明", 1)]
    assert rows(cli, folder, "--top", 1) == [("LOC", "北京", 2), ("PER", "李明", 1)]
    table = cli("query", folder)
    assert ["LOC", "北京", "2"] in [line.split() for line in table.stdout.splitlines()]
    assert not table.stderr


def test_the_views(cli, make_output, documents):
    folder = make_output(*documents)
    assert rows(cli, folder, "SELECT count(*) FROM documents") == [(3,)]
    assert rows(cli, folder, "-- people\nFROM entities WHERE type = 'PER'") == [
        ("d0", "<a>.txt", 0, 1, 3, "PER", "李明")
    ]
    assert rows(cli, folder, "FROM entities WHERE false") == []
    assert [row[0] for row in rows(cli, folder, "SHOW TABLES")] == ["documents", "entities"]


@pytest.mark.parametrize("name", ["it's", 'a "b"', "[ab]", "*", "a?", "text=1", "{a,b}", "语料 库"])
def test_a_folders_name_means_nothing(cli, make_output, documents, name):
    for decoy in ("a", "ab"):
        make_output(["别的"], name=decoy)
    folder = make_output(*documents, name=name)
    assert rows(cli, folder, "SELECT text FROM documents") == [("😀李明在北京",), ("上海和北京",), ("没有",)]


def test_an_unfinished_job_is_queried_with_a_warning(cli, make_output, documents):
    folder = make_output(*documents, finished=False)
    (folder / "_writing-0").write_bytes(b"half a part")
    result = cli("query", folder, "SELECT count(*) AS n FROM documents", "--format", "csv")
    assert result.stdout == "n\n3\n"
    assert "not finished" in result.stderr


def test_csv_is_inert_in_a_spreadsheet_and_json_is_exact(cli, make_output):
    texts = ["=1+1", "+1", " -1", "@A1", "\t=1", "＝1", 'a,"b"\r\nc', "a\r=1"]
    folder = make_output(*([text] for text in texts))
    result = cli("query", folder, 'SELECT text AS "=x", -1 AS n, NULL AS n, [1] AS l FROM documents', "--format", "csv")
    header, *body = csv.reader(io.StringIO(result.stdout_bytes.decode(), newline=""))
    assert header == ["'=x", "n", "n", "l"]
    assert body == [[cell, "-1", "", "[1]"] for cell in [f"'{text}" for text in texts[:6]] + texts[6:]]
    assert rows(cli, folder, "SELECT text FROM documents") == [(text,) for text in texts]


def test_json_has_no_nan(cli, make_output, documents):
    assert rows(cli, make_output(*documents), "SELECT 'nan'::DOUBLE, 1 / 0, 0.5::FLOAT, 'NaN'") == [
        (None, None, 0.5, "NaN")
    ]


def test_text_in_a_table_stays_text(cli, make_output):
    folder = make_output(["[bold]a[/x] :smile: \x1b[2J\x9b\u202e"])
    assert r"[bold]a[/x] :smile: \x1b[2J\x9b\u202e" in cli("query", folder, "SELECT text FROM documents").stdout


def test_a_long_result_is_cut_in_a_table_only(cli, make_output, documents):
    folder = make_output(*documents)
    assert "first 200 rows" in cli("query", folder, "FROM range(1_000_000_000_000)").stderr
    assert len(rows(cli, folder, "FROM range(5000)")) == 5000


def test_no_extension_is_downloaded(cli, make_output, documents):
    assert rows(cli, make_output(*documents), "SELECT current_setting('autoinstall_known_extensions')") == [(False,)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "SELEC 1"], "syntax error"),
        (["out", "SELECT typ FROM entities"], '"type"'),
        (["out", "SELECT start, end FROM entities"], "end and offset are keywords"),
        (["out", "SELECT score FROM entities"], "only a job with --scores"),
        (["out", "SELECT tokens FROM documents"], "only a job with --tokens"),
        (["out", "--formt=csv"], "--formt is not an option"),
        (["missing"], "missing: No such file"),
        (["empty"], "empty: no tagged documents"),
        (["damaged"], "damaged/part-00001.parquet"),
        (["other"], "no column `id`"),
    ],
)
def test_bad_input_gets_one_line(cli, make_output, documents, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    make_output(*documents)
    make_output(name="empty")
    (make_output(*documents, name="damaged") / "part-00001.parquet").write_bytes(b"not Parquet at all")
    pq.write_table(pa.table({"a": [1]}), make_output(name="other") / "part-0.parquet")
    result = cli("query", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
