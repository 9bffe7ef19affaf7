"""What a release has stored must open in every later one. Add a file for each new version, and never change one."""

import json
import shutil
from pathlib import Path

import pytest

import nerlib
from nerlib.formats.labelled import read_labelled
from nerlib.training.stored import digest
from pipeline.job.folder import Folder, PartName
from pipeline.job.plan import Plan

RELEASED = Path(__file__).with_name("released")
OUTPUT = RELEASED / "output-1"  # model-1.nerlib's, with --tokens --scores --id-field id


def test_a_version_1_model():
    row = nerlib.load(RELEASED / "model-1.nerlib").annotate(["李明在臺北"], scores=True).to_pylist()[0]
    assert [(each["text"], each["type"]) for each in row["entities"]] == [("李明", "PER"), ("臺北", "LOC")]
    assert row["confidence"] == pytest.approx(0.8728, abs=1e-4)


@pytest.mark.parametrize("algorithm", ["lbfgs", "online"])
def test_a_version_1_checkpoint_is_resumed(tmp_path, algorithm):
    shutil.copy(RELEASED / f"{algorithm}-1.checkpoint", tmp_path / "model.checkpoint")
    lines = []
    options = {"template": RELEASED / "small.template", "algorithm": algorithm, "max_iterations": 10}
    tagger = nerlib.train(RELEASED / "train.jsonl", tmp_path / "model", report=lines.append, **options)
    assert any(line.startswith("Resuming") for line in lines)
    assert [entity.text for entity in tagger.tag("李明在台北")] == ["李明", "台北"]


def test_a_version_1_work_folder_is_resumed_though_its_file_would_now_be_read_in_blocks(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.training.job.BLOCK_BYTES", 200)
    output = str(tmp_path / "model")
    (tmp_path / "model.work").mkdir()
    for path in (RELEASED / "work-1").iterdir():
        shutil.copy(path, f"{output}.work/nerlib-{digest(output)[:8]}-{path.name}")
    options = ["--template", RELEASED / "small.template", "--max-iterations", 10, "--runner", "DirectRunner"]
    printed = cli("train", RELEASED / "train.jsonl", "--output", output, *options).output
    assert "Resuming" in printed
    assert "iteration 10   loss 1.6400" in printed
    assert [entity.text for entity in nerlib.load(output).tag("李明在台北")] == ["李明", "台北"]


def test_a_version_1_output_is_queried(cli):
    sql = """SELECT id, year, entities[2].text AS place, round(entities[2].score::DOUBLE, 2) AS score,
        tokens[2].pos AS pos, round(confidence::DOUBLE, 2) AS confidence FROM documents ORDER BY "offset" """
    assert cli("query", OUTPUT, sql, "--format", "csv").output.splitlines() == [
        "id,year,place,score,pos,confidence",
        "a,2021,上海,0.87,p,0.87",
        "b,2022,臺北,0.74,p,0.16",
        "c,2023,台北,0.87,p,0.87",
    ]
    leaders = json.loads(cli("query", OUTPUT, "--top", 1, "--format", "json").output)
    assert leaders[-1] == {"type": "PER", "text": "李明", "mentions": 2}


def test_a_version_1_output_is_reported(cli, tmp_path):
    assert cli("report", OUTPUT, "--output", tmp_path / "report.html").exit_code == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>3</b>documents</div><div><b>20</b>characters</div><div><b>8</b>entities" in page
    assert 'data-type="LOC">臺北</mark>' in page


def test_a_version_1_output_is_training_data():
    dataset = read_labelled(OUTPUT)
    assert (len(dataset), len(dataset.entities.starts), dataset.notes) == (3, 8, ())
    codes, (starts, ends, types) = (confident := dataset.confident(0.5)).texts.codes, confident.entities
    found = [
        ("".join(map(chr, codes[start:end])), dataset.types[kind])
        for start, end, kind in zip(starts, ends, types, strict=True)
    ]
    assert found == [("李明", "PER"), ("上海", "LOC"), ("李明", "PER"), ("台北", "LOC")]


def test_a_version_1_plan_and_receipt_are_read():
    folder = Folder(str(OUTPUT))
    plan = Plan(folder)
    assert (plan.options["id_field"], str(plan.schema)) == ("id", "year: int64")
    ((source, start, end),) = plan.tasks[0].pieces
    assert (source.path, source.size, start, end) == ("/tmp/corpus/notes.jsonl", 191, 0, None)
    counts, is_last = folder.receipt(PartName(0, 0))
    assert (counts.rows, counts.blank_lines, counts.reasons, is_last) == (3, 1, {"broken JSON": 1}, True)


def test_a_version_1_job_is_carried_on(cli, tmp_path):
    output = shutil.copytree(OUTPUT, tmp_path / "output")
    (tmp_path / "more.jsonl").write_text('{"id": "d", "text": "王芳在上海", "year": 2024}', encoding="utf-8")
    options = ["--model", RELEASED / "model-1.nerlib", "--tokens", "--scores", "--id-field", "id", "--max-rejects", 50]
    result = cli("tag", tmp_path / "more.jsonl", "--output", output, *options)
    assert (result.exit_code, "6 in = 4 rows + 1 rejects + 1 blank lines" in result.output) == (0, True)
    years = cli("query", output, "SELECT year FROM documents ORDER BY id", "--format", "csv").output
    assert years.split() == ["year", "2021", "2022", "2023", "2024"]
