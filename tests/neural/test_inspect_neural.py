import json

import pytest

import nerlib
from nerlib.inspection.reasons import explain


def test_facts_transitions_and_reasons(cli, documents, tmp_path):
    tagger = nerlib.train(documents(300, 0), tmp_path / "model", family="bilstm-crf", max_iterations=3, workers=1)
    found = json.loads(cli("inspect", tmp_path / "model", "--json").output)
    assert (found["facts"]["family"], found["features"]) == ("bilstm-crf", {})
    assert found["likeliest_transitions"][0]["weight"] > found["least_likely_transitions"][0]["weight"]
    assert "Likeliest transitions" in cli("inspect", tmp_path / "model").output
    assert "no templates" in cli("inspect", tmp_path / "model", "--template").output
    entity, *_ = explain(tagger, "今天李明去了北京。")
    assert any(reason.name.endswith("the network") for reason in entity.reasons)
    assert sum(reason.weight for reason in entity.reasons) == pytest.approx(entity.margin, abs=0.02)
