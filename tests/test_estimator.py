import pickle
import subprocess
import sys
import tempfile
from collections import Counter, OrderedDict

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from nerlib import CRF, NerlibError
from nerlib.features import attributes, single


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    X, y = [], []
    for _ in range(60):
        words = random.integers(12, size=random.integers(1, 7)).tolist()
        X.append([{"word": f"w{word}", "even": word % 2 == 0, "real": random.normal(word - 4)} for word in words])
        X[-1][0]["first"] = True
        y.append(["ABCD"[(word // 4 + (random.random() < 0.2)) % 4] for word in words])
    return X, y


@pytest.fixture(scope="module")
def crf(data):
    return CRF(c2=0.1).fit(*data)


@pytest.mark.parametrize(
    "items",
    [
        [{"a": "x", "b": True, "c": False, "d": -0.5, "e": 3, "f": ""}, {}, {"b": "1", "a": 1, "北": "京"}],
        [{"a": b"x", b"b": np.float32(0.5), "c": np.str_("y"), "d": np.True_, "a:x": 2}],
        [["a", "b", "a"], [], ("c",), {"d"}, [b"e"], "fg"],
        [{"a": {"b": {"c": "x"}, "d": 2.0}, "e": ["y", "z"], "f": {"w"}, "g": []}],
        [{"a": 1.5}, ["a"], OrderedDict(b="x")],
        [{}, {}],
    ],
)
def test_attributes_are_those_of_python_crfsuite(items):
    (batch,) = attributes.read_attributes([items])
    names = batch.names.take(batch.numbers).to_pylist()
    found = [
        dict(zip(names[start:end], batch.values[start:end], strict=True))
        for start, end in zip(batch.offsets, batch.offsets[1:], strict=False)
    ]
    assert found == pycrfsuite.ItemSequence(items).items()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"c1": 0.3, "c2": 0.05},
        {"all_possible_transitions": True, "all_possible_states": True},
        {"min_freq": 3},
        {"min_freq": -1e9},
    ],
)
def test_agrees_with_sklearn_crfsuite(data, options, monkeypatch):
    monkeypatch.setattr(attributes, "_BATCH_POSITIONS", 50)
    X, y = data
    ours, theirs = CRF(delta=1e-10, **options), sklearn_crfsuite.CRF(delta=1e-10, epsilon=1e-9, **options)
    ours.fit(X, y), theirs.fit(X, y)
    assert ours.classes_ == theirs.classes_
    assert ours.objective_ == pytest.approx(theirs.training_log_.last_iteration["loss"], rel=1e-6)
    assert ours.state_features_ == pytest.approx(theirs.state_features_, abs=1e-3)
    assert ours.transition_features_ == pytest.approx(theirs.transition_features_, abs=1e-3)
    assert Counter(ours.attributes_) == Counter(theirs.attributes_)
    assert ours.predict(X) == theirs.predict(X).tolist()
    assert ours.score(X, y) == theirs.score(X, y)
    for found, expected in zip(ours.predict_marginals(X)[-1], theirs.predict_marginals_single(X[-1]), strict=True):
        assert found == pytest.approx(expected, abs=1e-3)


def test_takes_generators_arrays_and_item_sequences(data, crf):
    X, y = data
    assert CRF(c2=0.1).fit((iter(each) for each in X), iter(y)).state_features_ == crf.state_features_
    assert crf.predict(map(pycrfsuite.ItemSequence, X)) == crf.predict(np.array(X, object)) == crf.predict(X)


def test_one_sequence_gets_what_a_batch_does(data, crf, monkeypatch):
    monkeypatch.setattr(single, "_MOST_REMEMBERED", 5)
    lists = [[[f"word:{each['word']}", "even", "unseen"] for each in sequence] for sequence in data[0][:9]]
    odd = [[{"word": b"w1", "new": 2, "real": np.float32(3)}, {}], [{"word": ["w1", "w9"]}], [[b"even"], []], [{}, []]]
    for sequence in (*data[0], *lists, *odd):
        assert crf.predict_single(sequence) == crf.predict([sequence])[0]
        expected = [pytest.approx(each, abs=1e-12) for each in crf.predict_marginals([sequence])[0]]
        assert crf.predict_marginals_single(sequence) == expected


@pytest.mark.parametrize("sequence", [[{"real": float("nan")}], [{1: "a"}], [[("word", "w1")]], [["\ud800"]], "ab"])
def test_one_sequence_is_checked_as_a_batch_is(crf, sequence):
    with pytest.raises(NerlibError, match="sequence 0"):
        crf.predict_single(sequence)


def test_empty_and_unknown_input(crf):
    assert crf.predict([]) == []
    assert crf.predict([[]]) == crf.predict_marginals([[]]) == [[]]
    assert crf.predict_marginals_single([{"new": "x"}]) == [dict.fromkeys(crf.classes_, pytest.approx(0.25))]
    assert CRF().fit([[], [[], []]], [[], [7, 7]]).predict([[["a"]]]) == [[7]]


def test_decodes(data, crf):
    sequence = max(data[0], key=len)
    assert crf.decode(sequence).best().labels == crf.predict_single(sequence)
    assert crf.decode(sequence).marginals() == crf.predict_marginals_single(sequence)


def test_pickles_and_clones_without_files(data, crf, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    copy = crf
    for _ in range(100):
        copy = pickle.loads(pickle.dumps(copy))
    assert copy.predict(data[0]) == crf.predict(data[0])
    assert repr(copy) == repr(clone(crf)) == "CRF(c2=0.1)"
    assert not hasattr(clone(crf), "classes_")
    assert clone(crf).fit(*data).predict(data[0]) == crf.predict(data[0])
    assert not list(tmp_path.iterdir())


def test_works_in_a_grid_search(data):
    search = GridSearchCV(CRF(max_iterations=30), {"c1": np.array([1e4, 0.1])}, cv=3, error_score="raise").fit(*data)
    assert search.best_params_ == {"c1": 0.1}
    assert search.score(*data) > 0.7


def test_does_not_import_scikit_learn():
    code = "import nerlib, sys; nerlib.CRF().fit([[['a']]], [['X']]).score([[['a']]], [['X']]); print(*sys.modules)"
    assert "sklearn" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_verbose_scores_the_dev_data(data, capsys):
    crf = CRF(verbose=True, max_iterations=3).fit(*data, *data)
    assert capsys.readouterr().out.endswith(f"dev accuracy {crf.score(*data):.4f}\n")


@pytest.mark.parametrize(
    "value", [float("nan"), -float("inf"), None, ("a",), {"b": float("nan")}, [1], "\ud800", 10**400]
)
def test_a_bad_value_is_named_by_its_place(crf, value):
    X = [[{"a": 1}], [{"a": 1}, {"a": value}]]
    for call in (crf.predict, lambda X: CRF().fit(X, [["A"], ["A", "B"]])):
        with pytest.raises(NerlibError, match="sequence 1, position 1: "):
            call(X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CRF().fit([[["a"]]], [["A", "B"]]), "sequence 0 has 1 positions"),
        (lambda: CRF().fit([[["a"]]], []), "X has 1 sequences and y has 0"),
        (lambda: CRF().fit([{"a": 1}], ["A"]), "sequence 0 is a dict"),
        (lambda: CRF().fit([[None]], [["A"]]), "position 0: the features are None"),
        (lambda: CRF().fit([], []), "no positions"),
        (lambda: CRF("ap").fit([], []), "use 'lbfgs'"),
        (lambda: CRF(c1=-1).fit([], []), "c1 is -1"),
        (lambda: CRF().set_params(c3=1), "no parameter c3"),
        (lambda: CRF().predict([]), "call fit first"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(NerlibError, match=message):
        call()
