import json

import pyarrow.parquet as pq
import pytest

import nerlib
from nerlib.neural import storage
from tests.manual import run_page


@pytest.fixture(scope="module")
def run(cli):
    def run(*arguments):
        result = cli(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture(scope="module")
def teacher(run, documents, write, make_encoder, tmp_path_factory):
    path = tmp_path_factory.mktemp("teacher") / "teacher.nerlib"
    options = ["--family", "bert-crf", "--encoder", make_encoder(), "--max-iterations", 25, "--workers", 1]
    run("train", write(documents(200, 0)), "--output", path, *options)
    return path


@pytest.fixture(scope="module")
def raw(documents, tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "raw.txt"
    path.write_text("".join(document["text"] + "\n" for document in documents(300, 5)), encoding="utf-8")
    return path


def test_a_bilstm_is_trained_shown_scored_and_inspected(run, documents, write, tmp_path):
    path, dev = tmp_path / "model.nerlib", write(documents(20, 1))
    options = ["--family", "bilstm-crf", "--max-iterations", 5, "--workers", 1]
    assert "dev F1" in run("train", write(documents(200, 0)), "--dev", dev, "--output", path, *options)
    assert json.loads(run("eval", dev, "--model", path, "--json"))["f1"] > 0.95
    shown = json.loads(run("show", "今天李明去了北京和。", "--model", path, "--json"))
    assert [entity["text"] for entity in shown["entities"]] == ["李明", "北京"]
    assert "bilstm-crf" in run("inspect", path)


def test_tagging_loads_the_network_once_and_writes_the_usual_schema(run, teacher, raw, tmp_path, monkeypatch):
    loads, load = [], storage.load_scorer
    monkeypatch.setattr(storage, "load_scorer", lambda *arguments: loads.append(1) or load(*arguments))
    files = [tmp_path / f"{number}.txt" for number in range(4)]
    for file in files:
        file.write_bytes(raw.read_bytes())
    run("tag", *files, "--model", teacher, "--scores", "--tokens", "--workers", 2, "--output", tmp_path / "neural")
    run("tag", *files, "--scores", "--tokens", "--output", tmp_path / "fast")
    assert len(loads) == 1
    table = pq.read_table(tmp_path / "neural")
    assert len(table) == 1200
    assert table.schema == pq.read_table(tmp_path / "fast").schema


def test_distillation_lifts_the_fast_model(run, teacher, raw, documents, write, tmp_path):
    gold, test = write(documents(2, 6)), write(documents(50, 7))
    run("tag", raw, "--model", teacher, "--scores", "--output", tmp_path / "silver")
    run("train", gold, "--output", tmp_path / "alone.nerlib")
    run("train", gold, tmp_path / "silver", "--min-confidence", 0.5, "--output", tmp_path / "student.nerlib")
    alone, student = (nerlib.evaluate(test, tmp_path / f"{name}.nerlib").f1 for name in ("alone", "student"))
    assert student > max(alone + 0.05, 0.95)


def test_the_manuals_commands_run_with_a_tiny_encoder(cli, make_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "google-bert").mkdir()
    (tmp_path / "google-bert/bert-base-chinese").symlink_to(make_encoder())  # A folder comes before the hub.
    outputs = run_page(cli, "docs/neural.md", ["sh"])[1]
    assert "Documents" in outputs["build/bilstm-tagged"]
    assert "PRODUCT" in nerlib.load("build/student.nerlib").types
