import json

import pytest

LINES = ["李明在北京的一所大学里读书，他的老师来自上海。", "", "他们昨天下午一起去图书馆借了很多有意思的书。"]


def test_entities_are_marked(cli):
    assert cli("show", "李明在北京", "没有\x1b[2J").output == "[李明 PER]在[北京 LOC]\n没有\\x1b[2J\n"


def test_json(cli):
    row = json.loads(cli("show", "--json", "--scores", "--tokens", "--types", "LOC", "李明在北京").output)
    assert list(row) == ["text", "entities", "tokens", "confidence"]
    assert row["entities"] == [
        {"start": 3, "end": 5, "type": "LOC", "text": "北京", "score": pytest.approx(0.9, abs=0.1)}
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize(("between", "last"), [("\n", "\n"), ("\r\n", ""), ("\r", "\r")])
def test_standard_input_as_people_save_it(cli, encoding, between, last):
    assert cli("show", stdin=(between.join(LINES) + last).encode(encoding)).output == cli("show", *LINES).output


def test_lines_that_straddle_reads_stay_whole(cli, monkeypatch):
    monkeypatch.setattr("pipeline.cli.show._BLOCK_BYTES", 7)
    assert cli("show", "--encoding", "utf-8", stdin="\n".join(LINES).encode()).output == cli("show", *LINES).output


def test_a_stray_carriage_return_ends_no_line(cli):
    assert cli("show", stdin="好\r的\n没有\n".encode()).output == "好\\r的\n没有\n"


def test_bad_bytes_name_their_line(cli):
    result = cli("show", "--encoding", "utf-8", stdin="北京\n".encode() + b"\xff\n")
    assert (result.exit_code, "standard input, line 2" in result.stderr) == (1, True)


def test_a_line_has_a_limit(cli, monkeypatch):
    monkeypatch.setattr("pipeline.cli.show._BLOCK_BYTES", 7)
    monkeypatch.setattr("pipeline.cli.show._LONGEST_LINE", 20)
    assert cli("show", stdin=f"{'a' * 20}\n" * 3).exit_code == 0
    assert "a line of over 20 characters" in cli("show", stdin="b\n" + "a" * 21).stderr


def test_the_name_of_a_file_gets_a_hint(cli):
    assert "nerlib show < FILE" in cli("show", __file__).stderr


def test_a_damaged_model_gets_one_line(cli, tmp_path):
    (tmp_path / "bad").write_bytes(b"nerlib model" + bytes(100))
    result = cli("show", "--model", tmp_path / "bad", "北京")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "bad: damaged" in result.stderr
