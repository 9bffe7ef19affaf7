import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import nerlib
from nerlib.inspection.reasons import explain

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = "去 O\n北 B-LOC\n京 I-LOC\n\n北 O\n风 O\n\n京 B-LOC\n/ O\n/ O\n\n去 O\n京 B-LOC\n"
TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[-1,0]\nU2:%x[1,0]\nB\n"


@pytest.fixture(scope="module")
def models(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "data").write_text(ROWS, encoding="utf-8")
    (folder / "template").write_text(TEMPLATE)
    (folder / "pairs.template").write_text(TEMPLATE + "B3:%x[0,0]\n")
    for family in ("crf", "hmm", "memm", "maxent", "naive-bayes"):
        nerlib.train(folder / "data", folder / family, family=family, template=folder / "template")
    nerlib.train(folder / "data", folder / "pairs", template=folder / "pairs.template", quantise=True)
    cli("crf_learn", "-c", 10, folder / "pairs.template", folder / "data", folder / "crfpp")
    return folder


KINDS = ["crf", "hmm", "memm", "maxent", "naive-bayes", "pairs", "crfpp"]


def inspect(cli, *arguments):
    return json.loads(cli("inspect", "--json", *arguments).output)


def test_the_built_in_model(cli):
    output = cli("inspect", "--top", 2).output
    assert "PER" in output.split("Types")[1].splitlines()[0]
    assert output.count("→") == 4
    assert output.count("Strongest features for") == 13
    output = cli("inspect", "--text", "李明于2020年到北京，见了马克\n思").output
    assert "李明 PER [0, 2): probability" in output
    assert "2020年 DATE [3, 8): found by the numeric grammar" in output
    assert "马克\\n思 PER [14, 18): probability" in output
    assert cli("inspect", "--text", "").output == "No entities.\n"


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model(kind, cli, models):
    found = inspect(cli, models / kind, "--top", 100)
    assert found["facts"]["family"] == (kind if kind not in ("pairs", "crfpp") else "crf")
    assert found["facts"]["tags_raw_text"]
    names = {each["name"].replace("column0", "char") for each in found["features"]["O"]}
    assert {"char[0]=去", "char[-1]=/ char[0]=/", "char[-1]=(start) char[0]=去", "char[-1|1]=/"} <= names
    assert ("char[0]=风 after O" in names) == (kind in ("pairs", "crfpp"))
    for features in found["features"].values():
        weights = [each["weight"] for each in features]
        assert weights == sorted(weights, reverse=True)
    assert bool(found["likeliest_transitions"]) == (kind not in ("maxent", "naive-bayes"))
    assert "Strongest features for O" in cli("inspect", models / kind).output


def test_transitions_are_the_models_own_and_allowed(cli, models):
    found, model = inspect(cli, models / "crf", "--top", 100), nerlib.load(models / "crf").model
    steps = found["likeliest_transitions"] + found["least_likely_transitions"][::-1]
    allowed = np.argwhere(model.scheme.mask()[1])
    expected = sorted(((model.network.table[i, j], model.labels[i], model.labels[j]) for i, j in allowed), reverse=True)
    assert [step["weight"] for step in steps] == [weight for weight, *_ in expected]
    assert {(step["weight"], step["before"], step["after"]) for step in steps} == set(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_add_up_to_the_lead_over_the_best_path_without_the_entity(kind, models):
    tagger, sentence = nerlib.load(models / kind), "去北京/"
    scheme, decoder = tagger.model.scheme, tagger.decode(sentence)
    best = {True: -np.inf, False: -np.inf}
    for path in product(range(len(scheme.labels)), repeat=len(sentence)):
        spans = scheme.spans(np.array(path, np.int32), np.array([0, len(path)]), tagger.model.constrained)
        has_it = (1, 3) in zip(spans.starts, spans.ends, strict=True)
        best[has_it] = max(best[has_it], decoder.path([scheme.labels[label] for label in path]).log_probability)
    entity = explain(tagger, "北风。" + sentence)[-1]
    assert entity[:4] == (4, 6, "LOC", "北京")
    assert entity.margin == pytest.approx(best[True] - best[False], abs=1e-3)
    assert sum(reason.weight for reason in entity.reasons) == pytest.approx(entity.margin, abs=0.02)
    assert any("normaliser" in reason.name for reason in entity.reasons) == (kind == "memm")


def test_reasons_name_words(cli, tmp_path):
    nerlib.train(EXAMPLES / "alphabetic.txt", tmp_path / "model", template="alphabetic")
    (entity,) = inspect(cli, tmp_path / "model", "--text", "She flew to Zürich.", "--top", 99)["entities"]
    assert (entity["start"], entity["end"]) == (12, 18)
    assert any(
        each["name"].startswith("Zürich as S-LOC") and "lower[0]=zürich" in each["name"] for each in entity["reasons"]
    )


def test_the_printed_template_trains_the_same_model(cli, models, tmp_path):
    (tmp_path / "template").write_text(cli("inspect", models / "crf", "--template").output)
    again = nerlib.train(models / "data", template=tmp_path / "template")
    assert np.array_equal(again.model.network.table, nerlib.load(models / "crf").model.network.table)


def test_a_models_strings_cannot_steer_the_terminal(cli, tmp_path):
    records = [{"text": "\x1b京", "entities": [{"start": 1, "end": 2, "type": "LOC"}]}]
    nerlib.train(records, tmp_path / "model", template="textbook")
    output = cli("inspect", tmp_path / "model").output
    assert "\x1b" not in output
    assert "char[-1]=\\x1b" in output


def test_crfpps_own_model(cli, shared):
    found = inspect(cli, shared / "crfpp" / "small.model")
    assert (found["facts"]["nonzero_weights"], found["facts"]["tags_raw_text"]) == (12_845, False)
    assert "raw text" in cli("inspect", shared / "crfpp" / "small.model", "--text", "北京").output


@pytest.mark.parametrize(
    ("arguments", "message"), [(["absent"], "cannot read the model"), (["--text", "好" * 10_001], "at most 10,000")]
)
def test_bad_input_is_one_line(arguments, message, cli):
    result = cli("inspect", *arguments)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert message in result.output
