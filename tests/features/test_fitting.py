"""The built-in templates and users' own, from training data to raw text."""

import json
from pathlib import Path

import pytest

import nerlib
from nerlib.errors import NerlibError
from nerlib.features.fitting import fit_templates
from nerlib.features.templates import read_templates
from nerlib.formats.labelled import read_labelled

EXAMPLES = Path(__file__).parents[2] / "examples"
CRFPP_TEMPLATE = "U00:%x[-1,0]\nU01:%x[0,0]\nU02:%x[1,0]\nU10:%x[0,1]/%x[0,2]\nB\n"


def train(data, template, **options):
    return nerlib.train(data, template=template, max_iterations=20, workers=1, **options)


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def character_rows(row="{char} {position} {pos} {tag}", middle="M"):
    lines = []
    for record in map(json.loads, (EXAMPLES / "train.jsonl").read_text(encoding="utf-8").splitlines()):
        tags = ["O"] * len(record["text"])
        for entity in record["entities"]:
            for at in range(entity["start"], entity["end"]):
                tags[at] = ("B-" if at == entity["start"] else "I-") + entity["type"]
        for start, end, word, pos in nerlib.cut(record["text"]):
            positions = "S" if len(word) == 1 else "B" + middle * (len(word) - 2) + "E"
            for char, position, tag in zip(word.strip(), positions, tags[start:end], strict=False):
                lines.append(row.format(char=char, position=position, pos=pos, other=pos.upper(), tag=tag))
        lines.append("")
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("template", "data", "text", "expected"),
    [
        ("textbook", "train.jsonl", "李明在北京工作。", [("李明", "PER"), ("北京", "LOC")]),
        (
            "chinese-words",
            "clinical.txt",
            "既往有糖尿病病史，昨夜出现头痛。",
            [("糖尿病", "DISEASE"), ("头痛", "SIGNS")],
        ),
        ("alphabetic", "alphabetic.txt", "Inés Núñez moved to Zürich.", [("Inés Núñez", "PER"), ("Zürich", "LOC")]),
        ("segmentation", "segmented.txt", "他在北京大学", [(word, "WORD") for word in ("他", "在", "北京", "大学")]),
    ],
)
def test_each_built_in_tags_raw_text_once_stored(template, data, text, expected, tmp_path):
    train(EXAMPLES / data, template, output=tmp_path / "model", segmented=template == "segmentation")
    assert found(nerlib.load(tmp_path / "model"), text) == expected


@pytest.mark.parametrize(
    ("template", "row", "columns"),
    [
        (CRFPP_TEMPLATE, "{char} {position} {pos} {tag}", ["char", "position", "pos"]),
        (CRFPP_TEMPLATE, "{char} {pos} {position} {tag}", ["char", "pos", "position"]),
        (CRFPP_TEMPLATE, "{char} {other} {position} {tag}", ["char", "1", "position"]),
        ("textbook", "{char} {position} {other} {tag}", ["char", "position", "2"]),
        ("textbook", "{char} {other} {tag}", ["char", "position", "pos"]),
        ("textbook", "{char} 7 - {tag}", ["char", "position", "pos"]),
        ("chinese-words", "{char} {position} {pos} {tag}", ["word", "pos", "prefix1", "suffix1"]),
    ],
)
@pytest.mark.parametrize("middle", "MI")
def test_a_column_is_named_only_for_what_it_holds(template, row, columns, middle, write):
    templates = read_templates(write("template", template) if "%" in template else template)
    dataset = read_labelled(write("data", character_rows(row, middle)))
    assert fit_templates(templates, [dataset]).columns == columns


def test_every_column_file_must_hold_the_column(write):
    jiebas = read_labelled(write("a", character_rows()))
    other = read_labelled(write("b", character_rows("{char} {position} {other} {tag}")))
    spans, templates = read_labelled(EXAMPLES / "train.jsonl"), read_templates(write("template", CRFPP_TEMPLATE))
    assert fit_templates(templates, [jiebas, other]).columns == ["char", "position", "2"]
    assert fit_templates(templates, [jiebas, spans]).columns == ["char", "position", "pos"]


def test_a_crfpp_template_gives_a_model_for_raw_text(write):
    expected = [("李明", "PER"), ("北京", "LOC")]
    tagger = train(write("data", character_rows()), write("template", CRFPP_TEMPLATE))
    assert found(tagger, "李明在北京工作。") == expected
    tagger = train(EXAMPLES / "train.jsonl", write("template", "U0:%x[0,0]\nU1:%x[0,0]/%x[1,0]\nU2:%x[-1,0]\nB"))
    assert found(tagger, "李明在北京工作。") == expected


@pytest.mark.parametrize(("data", "unit"), [("clinical.txt", "word"), ("alphabetic.txt", "token")])
def test_the_unit_of_a_crfpp_template_is_that_of_the_rows(data, unit, write):
    fitted = fit_templates(read_templates(write("template", "U0:%x[0,0]")), [read_labelled(EXAMPLES / data)])
    assert (fitted.unit, fitted.columns) == (unit, ["word"])


def test_a_model_of_jiebas_pos_never_reads_another_tag_set(write):
    jiebas, other = write("a", character_rows()), write("b", character_rows("{char} {position} {other} {tag}"))
    tagger = train(jiebas, write("template", "U0:%x[0,1]/%x[0,2]\nB"))
    assert nerlib.evaluate(other, tagger).f1 == nerlib.evaluate(jiebas, tagger).f1 > 0.5


@pytest.mark.parametrize(("template", "data"), [("chinese-words", "clinical.txt"), ("alphabetic", "alphabetic.txt")])
def test_a_model_of_a_files_own_pos_labels_files_and_refuses_raw_text(template, data, write, cli, tmp_path):
    rows = [line.split() for line in (EXAMPLES / data).read_text(encoding="utf-8").splitlines()]
    path = write("data", "\n".join(f"{row[0]} P{len(row[0])} {row[-1]}" if row else "" for row in rows))
    lines = []
    tagger = train(path, template, output=tmp_path / "model", report=lines.append)
    assert any("not raw text" in line for line in lines)
    assert nerlib.evaluate(path, tagger).f1 > 0.95
    shown = cli("show", "--model", tmp_path / "model", "头痛 Oslo")
    assert shown.exit_code == 1
    assert "cannot compute from raw text" in shown.output


def test_crf_test_labels_the_rows_of_a_word_model(cli, tmp_path):
    train(EXAMPLES / "clinical.txt", "chinese-words", output=tmp_path / "model")
    result = cli("crf_test", "-m", tmp_path / "model", stdin="出现 v\n头痛 n\n。 x\n")
    assert [line.split()[-1] for line in result.output.strip().splitlines()] == ["O", "S-SIGNS", "O"]


@pytest.mark.parametrize(
    ("template", "row", "message"),
    [
        ("U0:%x[0,1]", "{char} {tag}", "column 1, which is the label"),
        ("U0:%x[0,5]", "{char} {tag}", "needs a column file's column 5"),
        ("U0:%x[0,poss]", "{char} {tag}", "poss, which a character does not have; choose from char"),
        ("U0:%x[0,1]/%x[0,class]", "{char} {other} {tag}", "must also hold class"),
    ],
)
def test_a_column_that_cannot_be_had_is_named(template, row, message, write):
    with pytest.raises(NerlibError, match=message):
        train(write("data", character_rows(row)), write("template", template))


def test_the_news_template_is_recognised_on_crfpps_data(shared):
    templates = read_templates(shared / "crfpp" / "news.template")
    fitted = fit_templates(templates, [read_labelled(shared / "crfpp" / "train.data")])
    assert fitted.columns == ["char", "position", "pos"]
