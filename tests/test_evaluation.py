import json
import random

import pyarrow as pa
import pytest

from nerlib.errors import NerlibError
from nerlib.evaluation import evaluate, evaluate_predicted
from nerlib.formats.labelled import to_datasets
from nerlib.text.spans import NO_SPANS

TEXT = "李明今天在北京大学见了王芳和上海朋友"
GOLD = [{"text": TEXT, "entities": [[0, 2, "PER"], [5, 9, "ORG"], [11, 13, "PER"], [14, 16, "LOC"]]}]


class Canned:
    """A tagger that always gives the same answer."""

    def __init__(self, spans=(), tags=None):
        self.spans, self.tags = list(spans), tags

    def predict(self, dataset):
        if self.tags:
            return NO_SPANS, (), pa.array(self.tags)
        (found,) = to_datasets([{"text": TEXT, "entities": self.spans}])
        return found.entities, found.types, None


TAGGER = Canned([[0, 2, "PER"], [2, 4, "DATE"], [5, 7, "LOC"], [11, 13, "ORG"], [16, 18, "PER"]])


@pytest.fixture
def write(tmp_path):
    def run(text):
        (tmp_path / "data").write_text(text, encoding="utf-8")
        return tmp_path / "data"

    return run


def test_only_the_gold_types_are_scored():
    result = evaluate(GOLD, TAGGER)
    assert result.types == {"LOC": (1, 1, 0), "ORG": (1, 1, 0), "PER": (2, 2, 1)}
    assert (result.precision, result.recall, result.f1) == (0.25, 0.25, 0.25)
    assert result.notes == ["the records: not scored, as the gold data has none: DATE"]
    assert result.tags.types["I-ORG"] == (3, 1, 0)
    assert result.tags.total == (10, 8, 2)
    assert result.tags.weighted_f1 == pytest.approx(0.2)


def test_errors_in_context():
    errors = evaluate(GOLD, TAGGER, errors=9).errors
    assert [error.kind for error in errors] == ["wrong boundary", "wrong type", "missed", "spurious"]
    assert errors[0].entity == "北京大学 ORG"
    assert "[北京大学 ORG]见了" in errors[0].gold
    assert "[北京 LOC]大学见了" in errors[0].predicted
    assert evaluate(GOLD * 2, TAGGER, errors=2).errors == errors[:2]


def test_rename_and_types():
    gold = [{"text": TEXT, "entities": [[0, 2, "PER.NAM"], [16, 18, "PER.NOM"]]}]
    assert evaluate(gold, TAGGER, rename={"PER.NAM": "PER"}, types="PER").types == {"PER": (1, 2, 1)}
    assert "cannot find PER.NOM" in evaluate(gold, TAGGER, rename={"PER.NAM": "PER"}).notes[-1]
    with pytest.raises(NerlibError, match="--rename OLD=NEW"):
        evaluate(gold, TAGGER)
    with pytest.raises(NerlibError, match="no entities of type PRE"):
        evaluate(GOLD, TAGGER, types=["PRE"])


def test_predictions_in_unknown_stretches_are_not_wrong():
    assert evaluate([GOLD[0] | {"unknown": [[17, 18]]}], TAGGER).types["PER"] == (2, 1, 1)


def test_plain_labels(write):
    path = write("the DT\ncat NN\nsat VB\ndown ?\n")
    result = evaluate(path, Canned(tags=["DT", "JJ", "VB", "RB"]), errors=1)
    assert result.to_dict()["accuracy"] == result.precision == pytest.approx(2 / 3)
    assert "[cat JJ]" in result.errors[0].predicted
    with pytest.raises(NerlibError, match="no known scheme"):
        evaluate(path, TAGGER)


def test_the_report_names_the_rule(cli, write):
    path = write("甲 B-X I-X\n乙 I-X I-X\n")
    report = json.loads(cli("eval", "--predicted", path, "--json").stdout)
    assert (report["rule"], report["f1"], report["conlleval"]["f1"]) == ("strict", 0, 1)
    assert report["tags"]["types"]["I-X"]["precision"] == 0.5
    output = " ".join(cli("eval", "--predicted", path, "--errors", 1).stdout.split())
    assert "all, conlleval's rule 100.00" in output
    assert "Entity F1: 0.00, by the strict rule" in output
    assert "sentence 1: missed, 甲乙 X gold [甲乙 X] predicted 甲乙" in output


def test_word_f1_and_accuracy(cli, write):
    assert "Word F1: 40.00" in cli("eval", "--predicted", write("你 B S\n好 E S\n啊 S S\n")).stdout
    assert "Accuracy: 50.00" in cli("eval", "--predicted", write("a DT DT\ncat NN VB\n")).stdout


def test_verbose_crf_test_output_renamed(cli, write):
    path = write("# 0.5\n京\tB-GPE\tB-LOC/0.9\tO/0.1\n李\tB-PER\tO/0.6\tO/0.6\n\n")
    report = json.loads(cli("eval", "--predicted", path, "--json", "--rename", "GPE=LOC,PER=O").stdout)
    assert (report["f1"], list(report["types"])) == (1, ["LOC"])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("甲 B-X\n", [], "a gold tag and a predicted tag"),
        ("甲 O O\n", [], "no entities to score"),
        ("甲 B-X NN\n", [], "does not hold entity tags"),
        ("# 0 0.6\n甲 B-X O\n\n# 1 0.4\n甲 B-X B-X\n", [], "without -n"),
        ("甲 B-X O\n", ["--model", "m"], "leave out --model"),
        ("甲 B-X O\n", ["--rename", "X"], "is not OLD=NEW"),
    ],
)
def test_refusals(cli, write, content, options, message):
    result = cli("eval", "--predicted", write(content), *options)
    assert result.exit_code != 0
    assert message in result.stderr


@pytest.mark.parametrize(("roles", "name"), [("BI", "IOB2"), ("BIES", "IOBES")])
def test_against_seqeval(write, roles, name):
    from seqeval import metrics, scheme

    generator = random.Random(0)
    labels = ["O", *(f"{role}-{kind}" for role in roles for kind in ("PER", "ORG-GOV"))]
    gold = [generator.choices(labels, k=generator.randint(1, 9)) for _ in range(500)]
    found = [[tag if generator.random() < 0.7 else generator.choice(labels) for tag in tags] for tags in gold]
    rows = ("".join(f"字 {a} {b}\n" for a, b in zip(*pair, strict=True)) for pair in zip(gold, found, strict=True))
    result = evaluate_predicted([write("\n".join(rows))])
    for scores, options in [
        (result.conlleval, {}),
        (result, {"mode": "strict", "scheme": getattr(scheme, name)}),
    ]:
        report = metrics.classification_report(gold, found, output_dict=True, **options)
        for kind, counts in [*scores.types.items(), ("micro avg", scores.total)]:
            expected = [report[kind][key] for key in ("precision", "recall", "f1-score", "support")]
            assert [counts.precision, counts.recall, counts.f1, counts.gold] == pytest.approx(expected)


def test_the_built_in_model(cli, write):
    path = write('{"text": "李明在北京工作。", "label": [[0, 2, "NAME"], [3, 5, "LOC"]]}')
    report = json.loads(cli("eval", path, "--rename", "NAME=PER", "--json").stdout)
    assert (report["f1"], list(report["types"])) == (1, ["LOC", "PER"])


def test_an_error_lists_only_some_of_very_many_types():
    gold = [{"text": "甲", "entities": [[0, 1, f"T{number}"]]} for number in range(100)]
    with pytest.raises(NerlibError, match=r"types T0, T1, .*, and 70 more, and the model has"):
        evaluate(gold, TAGGER)
