from collections import Counter
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import nerlib
from nerlib.errors import NerlibError
from nerlib.text.codepoints import decode_one

FAMILIES = ["hmm", "memm", "maxent", "naive-bayes"]
TRAIN = Path(__file__).parents[2] / "examples" / "train.jsonl"
SEQUENCES = [("甲乙甲", "xyx"), ("甲甲乙乙", "xxyz"), ("乙甲", "zy"), ("甲", "y"), ("乙乙甲", "xzz"), ("甲乙", "zx")]
LABELS, TEXT = "xyz", "乙甲甲乙"


@pytest.fixture
def tiny(tmp_path):
    """Trains a family on SEQUENCES, with the character as the one feature."""
    rows = ("".join(f"{char} {label}\n" for char, label in zip(*sequence, strict=True)) for sequence in SEQUENCES)
    (tmp_path / "data").write_text("\n".join(rows), encoding="utf-8")
    (tmp_path / "template").write_text("U0:%x[0,0]\nB\n")
    return lambda family, **more: nerlib.train(tmp_path / "data", family=family, template=tmp_path / "template", **more)


def path_scores(tagger, text):
    _, emissions, transitions = tagger.recogniser.score(decode_one(text)).lattice
    return {
        "".join(tagger.model.labels[label] for label in path): emissions[np.arange(len(text)), path].sum()
        + sum(transitions[0, before, after] for before, after in pairwise(path))
        for path in product(range(len(tagger.model.labels)), repeat=len(text))
    }


@pytest.mark.parametrize("family", ["hmm", "naive-bayes"])
def test_counted_families_give_the_textbook_posterior(family, tiny, monkeypatch):
    monkeypatch.setattr("nerlib.training.baselines._SMOOTHING", 1e-9)
    labels = Counter("".join(labels for _, labels in SEQUENCES))
    emitted = Counter(pair for sequence in SEQUENCES for pair in zip(*sequence, strict=True))
    steps = Counter(pair for _, labels in SEQUENCES for pair in pairwise(labels))

    def joint(path):
        probability = 1.0
        for at, (char, label) in enumerate(zip(TEXT, path, strict=True)):
            prior = labels[label] / labels.total()
            if at and family == "hmm":
                prior = steps[path[at - 1], label] / sum(steps[path[at - 1], each] for each in LABELS)
            probability *= prior * emitted[char, label] / labels[label]
        return probability

    scores = path_scores(tiny(family), TEXT)
    expected, got = np.array([joint(path) for path in scores]), np.exp(list(scores.values()))
    assert got / got.sum() == pytest.approx(expected / expected.sum(), abs=1e-5)


@pytest.mark.parametrize("family", ["maxent", "memm"])
def test_fitted_families_are_logistic_regression(family, tiny):
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    def features(text, path):
        before = [{}] + [{"before": label} if family == "memm" else {} for label in path[:-1]]
        return [{"char": char, "bias": 1, **more} for char, more in zip(text, before, strict=True)]

    vectors = DictVectorizer()
    inputs = vectors.fit_transform([each for sequence in SEQUENCES for each in features(*sequence)])
    regression = LogisticRegression(C=1 / (2 * 0.2), fit_intercept=False, tol=1e-8)
    regression.fit(inputs, [label for _, labels in SEQUENCES for label in labels])

    def probability(path):
        table = regression.predict_proba(vectors.transform(features(TEXT, path)))
        return table[np.arange(len(TEXT)), [LABELS.index(label) for label in path]].prod()

    scores = path_scores(tiny(family, l2=0.2), TEXT)
    got = np.exp(list(scores.values()))
    got /= 1 if family == "memm" else got.sum()  # A MEMM's paths need no normalising.
    assert got == pytest.approx([probability(path) for path in scores], rel=0.01)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_trains_is_stored_and_obeys_the_scheme(family, cli, tmp_path):
    result = cli("train", TRAIN, "--family", family, "--dev", TRAIN, "--output", tmp_path / "model")
    assert result.exit_code == 0, result.output
    tagger = nerlib.load(tmp_path / "model")
    assert tagger.model.training["family"] == family
    assert nerlib.evaluate(TRAIN, tagger).f1 > 0.8
    scores = path_scores(tagger, "李明")
    assert {path for path, score in scores.items() if score > -np.inf and "I-" in path} == set()
    assert scores["B-PERO"] == scores["E-PERO"] == scores["OB-PER"] == -np.inf < scores["B-PERE-PER"]
    texts = ["李明在北京。王芳也在。", "", "京", "上海"]
    assert tagger.annotate(texts, scores=True).to_pylist() == [
        tagger.annotate([text], scores=True).to_pylist()[0] for text in texts
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_unknown_labels_teach_nothing_and_weights_count(family, tmp_path):
    for name, text in {"a": "京 B-LOC\n\n" * 3 + "京 ?\n\n" * 20 + "的 O\n", "b": "京 O\n\n沪 B-LOC\n"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for weight, entities in (1, 1), (20, 0):
        tagger = nerlib.train([tmp_path / "a", tmp_path / "b"], family=family, weights=[1, weight])
        assert len(tagger.tag("京")) == entities


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("data", ["clinical.txt", "alphabetic.txt"])
def test_words_as_positions(family, data):
    assert nerlib.evaluate(TRAIN.with_name(data), nerlib.train(TRAIN.with_name(data), family=family)).f1 > 0.8


def test_a_label_that_never_occurs_is_never_given():
    tagger = nerlib.train(TRAIN.with_name("segmented.txt"), family="naive-bayes", segmented=True)
    text = "园学楼京了桥年在8大"
    assert "".join(word.text for word in tagger.tag(text)) == text


def test_options_that_cannot_apply_are_refused(tiny, tmp_path):
    with pytest.raises(NerlibError, match="only counts"):
        tiny("hmm", l2=1.0)
    (tmp_path / "template").write_text("U0:%x[0,0]\nB1:%x[0,0]\n")
    with pytest.raises(NerlibError, match="no B template with cells"):
        tiny("memm")
