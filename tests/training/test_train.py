import re

import numpy as np
import pytest

import nerlib
from nerlib.training import limits


def train(data, **options):
    lines = []
    return nerlib.train(data, report=lines.append, **options), "\n".join(lines)


def dev_scores(log):
    return [float(each) for each in re.findall(r"dev F1 (\S+)", log)]


@pytest.mark.parametrize(
    ("options", "algorithm"),
    [
        ([], "online"),
        (["--l2", 0.1], "lbfgs"),
        (["--l1", 0.1], "lbfgs"),
        (["--algorithm", "online", "--l1", 0.1], "online"),
    ],
)
def test_the_command_learns_and_always_writes_the_same_bytes(cli, invent, write_records, tmp_path, options, algorithm):
    data, dev = write_records("train.jsonl", invent(80)), write_records("dev.jsonl", invent(30, 1))
    results = [
        cli("train", data, "--dev", dev, "--output", tmp_path / f"{workers}/m", "--workers", workers, *options)
        for workers in (1, 3)
    ]
    assert "80 sentences" in results[0].output
    assert dev_scores(results[0].output)[-1] > 90
    assert (tmp_path / "1/m").read_bytes() == (tmp_path / "3/m").read_bytes()
    assert [path.name for path in (tmp_path / "1").iterdir()] == ["m"]
    tagger = nerlib.load(tmp_path / "1/m")
    assert [each.text for each in tagger.tag("李芳在成都服用了阿莫西林。")] == ["李芳", "成都", "阿莫西林"]
    assert tagger.model.training["algorithm"] == algorithm
    assert tagger.model.training["data"][0]["name"] == "train.jsonl"
    assert str(tmp_path) not in str(tagger.model.training)


def test_given_passes_are_all_run_and_the_seed_matters(invent):
    first, log = train(invent(600), max_iterations=3)
    assert log.count("iteration ") == 3
    assert "Holding out" not in log
    other = nerlib.train(invent(600), max_iterations=3, seed=1)
    assert not np.array_equal(first.model.network.table, other.model.network.table)


def test_without_dev_data_some_is_held_out_and_then_put_back(invent):
    tagger, log = train(invent(600))
    assert "Holding out 10.0%" in log
    assert dev_scores(log)[-1] > 95
    assert "put back" in log
    assert nerlib.evaluate(invent(50, 1), tagger).f1 > 0.95


@pytest.mark.parametrize("algorithm", ["online", "lbfgs"])
def test_early_stopping_keeps_the_best_weights(invent, algorithm):
    # Some entities are unmarked, so that a closer fit is worse on dev.
    noisy = [{**each, "entities": each["entities"][:1]} for each in invent(40, 2)]
    dev = invent(40, 1)
    tagger, log = train([*invent(30), *noisy], dev=dev, algorithm=algorithm, patience=2, max_iterations=60)
    scores = dev_scores(log)
    assert len(scores) < 60
    assert scores[-3] == max(scores) > max(scores[-2:])
    assert 100 * nerlib.evaluate(dev, tagger).f1 == pytest.approx(max(scores), abs=0.01)


@pytest.mark.parametrize("algorithm", ["online", "lbfgs"])
@pytest.mark.parametrize(("weights", "winner"), [([4, 1], "A"), ([1, 4], "B")])
def test_the_heavier_file_wins_a_disagreement(write_records, algorithm, weights, winner):
    def file(kind):
        both = {"text": "甲乙", "entities": [{"start": 0, "end": 1, "type": "A"}, {"start": 1, "end": 2, "type": "B"}]}
        return write_records(
            kind, [both, *[{"text": "去北京", "entities": [{"start": 1, "end": 3, "type": kind}]}] * 9]
        )

    tagger = nerlib.train([file("A"), file("B")], weights=weights, algorithm=algorithm)
    assert [each.type for each in tagger.tag("去北京")] == [winner]


@pytest.mark.parametrize("algorithm", ["online", "lbfgs"])
def test_types_that_a_file_does_not_label_are_not_learnt_as_outside(invent, write_records, algorithm):
    files = [write_records("all", invent(30)), write_records("people", invent(200, 1, ["PER"]))]
    tagger, log = train(files, algorithm=algorithm, max_iterations=20)
    assert "people does not label DRUG, LOC" in log
    assert nerlib.evaluate(invent(50, 2), tagger).f1 > 0.9


@pytest.mark.parametrize("algorithm", ["online", "lbfgs"])
def test_without_a_b_template_there_are_no_transitions(invent, tmp_path, algorithm):
    (tmp_path / "t").write_text("U0:%x[0,char]\n")
    table = nerlib.train(invent(20), template=tmp_path / "t", algorithm=algorithm, l2=0.1).model.network.table
    assert table[13:].any()
    assert not table[:13].any()


def test_pruning_and_quantising_keep_the_accuracy(invent):
    tagger = nerlib.train(invent(100), max_features=400, quantise=True)
    assert (len(tagger.model.network.index), tagger.model.network.table.dtype) == (400, np.int8)
    assert nerlib.evaluate(invent(50, 1), tagger).f1 > 0.9


def test_the_user_dictionary_stays_in_the_model(invent, tmp_path):
    (tmp_path / "words").write_text("氯雷沙星 100 nz\n", encoding="utf-8")
    nerlib.train(invent(20), tmp_path / "m", user_dict=tmp_path / "words", max_iterations=1)
    assert nerlib.load(tmp_path / "m").model.user_words == (("氯雷沙星", 100, "nz"),)


@pytest.mark.parametrize(
    ("content", "options", "template"),
    [
        ("李 B-PER\n明 I-PER\n来 O\n", {}, "wide"),
        ("李明 nr B-PER\n来到 v O\n", {}, "chinese-words"),
        ("Anna B-PER\nsings O\n", {}, "alphabetic"),
        ("李明 来到 北京\n", {"segmented": True}, "segmentation"),
    ],
)
def test_the_template_goes_by_the_data(tmp_path, content, options, template):
    (tmp_path / "data").write_text(content, encoding="utf-8")
    tagger = nerlib.train(tmp_path / "data", **options)
    assert tagger.model.training["template"] == template
    assert nerlib.evaluate(tmp_path / "data", tagger, **options).f1 == 1


def test_plain_labels_are_scored_by_accuracy(tmp_path):
    (tmp_path / "data").write_text("dogs NOUN\nbark VERB\n\ncats NOUN\nsleep ?\n")
    tagger, log = train(tmp_path / "data", dev=tmp_path / "data")
    assert tagger.model.labels == ("NOUN", "VERB")
    assert "dev accuracy 100.00" in log


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good --l2 -1", "--l2 is -1.0; give a number of 0 or more"),
        ("good --l1 nan", "--l1 is nan"),
        ("good --max-iterations 0", "give a whole number of 1 or more"),
        ("good --dropout 1", "give a share under 1"),
        ("good --dropout 0.1 --l2 1", "--dropout is for --algorithm online"),
        ("good --algorithm sgd", "choose from lbfgs, online"),
        ("good --family svm", "choose from crf, hmm"),
        ("good --family hmm --quantise", "--quantise is for --family crf"),
        ("good --encoder bert", "--encoder is for --family bert-crf"),
        ("good --weights 1,2", "--weights gives 2 for 1 data files"),
        ("good --weights 0", "give numbers above 0"),
        ("good --workers 0", "--workers is 0"),
        ("good --shards 99999", "the limit is 4,096"),
        ("good --template nowhere", "no such template file"),
        ("good --from default --template default", "cannot change the templates"),
        ("good --from good", "not a nerlib model"),
        ("good --patience 2", "too few to hold some out"),
        ("good --min-count 9999", "no feature occurs often enough"),
        ("good --output .", "is a folder"),
        ("good --output good", "overwrite one of its own inputs"),
        ("good --output good/model", "cannot write the model there"),
        ("good --work-folder w", "--work-folder needs Beam"),
        ("good --epochs 3", "--epochs is not an option"),
        ("good --dev other", "none of the training data's types"),
        ("nothing", "no entity is labelled"),
        ("good plain", "plain has plain labels"),
        ("plain --from default", "the model has entities"),
        ("many", "2,001 labels, and the limit is 2,000"),
    ],
)
def test_bad_input_gets_one_line_before_any_training(
    cli, invent, write_records, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    write_records("good", invent(10))
    write_records("nothing", invent(10, marked=()))
    (tmp_path / "other").write_text("a B-X\nb O\n")
    (tmp_path / "plain").write_text("dogs NOUN\nbark VERB\n")
    (tmp_path / "many").write_text("".join(f"word label{number}\n" for number in range(2001)))
    result = cli("train", "--output", "model", *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert "iteration " not in result.stdout
    assert not (tmp_path / "model").exists()


def test_an_unknown_keyword_is_refused(invent):
    with pytest.raises(TypeError, match="no keyword 'epochs'"):
        nerlib.train(invent(5), epochs=3)


@pytest.mark.parametrize("algorithm", ["online", "lbfgs"])
def test_label_pair_features_that_cannot_fit_are_refused_with_an_estimate(tmp_path, monkeypatch, algorithm):
    monkeypatch.setattr(limits, "usable_memory", lambda: 2 << 30)
    (tmp_path / "t").write_text("B01:%x[0,0]\n")
    (tmp_path / "data").write_text("".join(f"w{at} tag{at % 100}\n" + "\n" * (at % 20 == 19) for at in range(20_000)))
    with pytest.raises(nerlib.NerlibError, match=r"for 100 labels needs about [\d.]+ GB, and there are 2.0 GB"):
        nerlib.train(tmp_path / "data", template=tmp_path / "t", algorithm=algorithm)


@pytest.mark.parametrize("family", ["hmm", "maxent"])
def test_baselines_train_through_the_same_call(invent, family):
    tagger, log = train(invent(100), dev=invent(20, 1), family=family)
    assert tagger.model.training["family"] == family
    assert dev_scores(log)[-1] > 80
