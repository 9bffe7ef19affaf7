"""What a release has stored must open in every later one. Add a file for each new version, and never change one."""

import shutil
from pathlib import Path

import pytest

import nerlib

RELEASED = Path(__file__).with_name("released")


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
