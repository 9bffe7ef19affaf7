import dataclasses
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch

import nerlib
from nerlib.entities.scheme import Scheme
from nerlib.formats.labelled import read_labelled
from nerlib.formats.model_file import model_to_bytes, read_model, write_model
from nerlib.neural import FAMILIES, hardware
from nerlib.neural.bert import ARCHITECTURES
from nerlib.neural.train import train_neural
from nerlib.text.codepoints import decode, to_arrow
from nerlib.training.examples import Part

SCHEME = Scheme.bioes(["LOC", "ORG", "PER"])
EPOCHS = {"bilstm-crf": 5, "bert-crf": 25}


@pytest.fixture(scope="module")
def dataset(documents, write):
    return lambda count, seed: read_labelled(write(documents(count, seed)))


@pytest.fixture(scope="module", params=FAMILIES)
def path(request, dataset, make_encoder, tmp_path_factory):
    family, encoder = request.param, make_encoder()
    parts, dev = [Part(dataset(200, 0))], [dataset(30, 1)]
    model = train_neural(family, parts, dev, SCHEME, encoder=encoder, max_iterations=EPOCHS[family])
    shutil.rmtree(encoder)  # The model file must be enough.
    path = tmp_path_factory.mktemp("model") / "model.nerlib"
    write_model(model, path)
    return path


@pytest.fixture(scope="module")
def tagger(path):
    return nerlib.load(path)


def spans(tagger, text):
    return [{"start": start, "end": end, "type": kind} for start, end, kind, _ in tagger.tag(text)]


def emissions(tagger, texts):
    lattice = tagger.recogniser.score(decode(to_arrow(texts))).lattice
    return lattice.emissions[:, : lattice.labels]


def use_precision(monkeypatch, precision):
    found = hardware.Hardware("cpu", precision, 768)
    monkeypatch.setattr(hardware, "find_hardware", lambda: found)
    monkeypatch.setattr("nerlib.neural.train.find_hardware", lambda: found)


def test_offsets_are_exact_through_spaces_latin_emoji_and_unknown_characters(tagger, documents):
    for document in documents(20, 2):
        assert spans(tagger, document["text"]) == document["entities"]


def test_traditional_and_wide_forms_are_found_and_returned_as_written(tagger):
    assert [entity.text for entity in tagger.tag("😀張偉和Ｔｏｍ去了哈爾濱的朋友。")] == ["張偉", "Ｔｏｍ", "哈爾濱"]


def test_text_longer_than_a_window_is_tagged_to_its_end(tagger, documents):
    [document] = documents(1, 3, names=400)
    found = spans(tagger, document["text"])
    assert len(document["text"]) > 2000
    assert sum(entity in document["entities"] for entity in found) >= 0.98 * max(len(found), 400)
    assert found[-1] == document["entities"][-1]


def test_nothing_to_tag(tagger):
    assert tagger.tag("") == []
    assert tagger.tag_batch(["", None, "   "]).to_pylist() == [[], None, []]


@pytest.mark.parametrize(("precision", "noise"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)])
def test_scores_do_not_depend_on_the_batch(path, documents, monkeypatch, precision, noise):
    use_precision(monkeypatch, precision)
    tagger = nerlib.load(path)
    texts = [documents(1, names, names)[0]["text"] for names in (5, 1, 20, 2, 3)]
    alone = np.concatenate([emissions(tagger, [text]) for text in texts])
    np.testing.assert_allclose(emissions(tagger, texts), alone, atol=noise)


def test_threads_and_pickles_give_the_same(tagger, documents):
    texts = [document["text"] for document in documents(16, 4)]
    expected = [tagger.tag(text) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(tagger)).tag, texts)) == expected


def test_tagging_uses_one_thread_and_restores_the_callers_count(tagger):
    counts = set()
    hook = torch.nn.modules.module.register_module_forward_hook(lambda *_: counts.add(torch.get_num_threads()))
    with hook, hardware.threads(2):
        tagger.tag("李明在北京")
        assert (counts, torch.get_num_threads()) == ({1}, 2)


def test_the_weights_are_safetensors_and_scores_are_calibrated(path):
    model = read_model(path)
    assert safetensors.numpy.load(model.network.safetensors.tobytes())["transitions"].shape == (13, 13)
    assert model.calibration != (1.0, 0.0)


@pytest.mark.parametrize("damage", [{"safetensors": np.zeros(40, np.uint8)}, {"config": {}}])
def test_a_network_that_does_not_fit_its_weights_is_damage(path, tmp_path, damage):
    model = read_model(path)
    write_model(dataclasses.replace(model, network=dataclasses.replace(model.network, **damage)), tmp_path / "bad")
    with pytest.raises(nerlib.NerlibError, match=r"bad: damaged nerlib model file [^\n]*$"):
        nerlib.load(tmp_path / "bad").tag("李明")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_gives_one_model(family, dataset, make_encoder):
    parts, encoder = [Part(dataset(20, 0))], make_encoder()
    models = [train_neural(family, parts, [], SCHEME, encoder=encoder, max_iterations=1, seed=n) for n in (1, 1, 2)]
    first, again, other = map(model_to_bytes, models)
    assert first == again != other


def test_a_file_that_marks_only_some_types_does_not_teach_that_the_rest_are_absent(documents, write, dataset):
    def marking(kinds, count, seed):
        kept = [
            document | {"entities": [entity for entity in document["entities"] if entity["type"] in kinds]}
            for document in documents(count, seed)
        ]
        return Part(read_labelled(write(kept)))

    parts = [marking({"PER"}, 150, 0), marking({"LOC", "ORG", "PER"}, 50, 1)]
    model = train_neural("bilstm-crf", parts, [], SCHEME, max_iterations=8)
    assert nerlib.evaluate(dataset(30, 2), nerlib.Tagger(model)).f1 > 0.95


@pytest.mark.parametrize(("weight", "winner"), [(5, "LOC"), (0.2, "ORG")])
def test_the_heavier_of_two_files_that_disagree_wins(write, weight, winner):
    def calling_it(kind, other):
        entities = [{"start": 0, "end": 2, "type": kind}, {"start": 3, "end": 5, "type": other}]
        return read_labelled(write([{"text": "长江和黄河", "entities": entities}] * 9))

    parts = [Part(calling_it("LOC", "ORG"), weight), Part(calling_it("ORG", "LOC"))]
    model = train_neural("bilstm-crf", parts, [], Scheme.bioes(["LOC", "ORG"]), max_iterations=30)
    assert nerlib.Tagger(model).tag("长江和黄河")[0].type == winner


def test_plain_labels(tmp_path):
    (tmp_path / "rows.txt").write_text("甲 noun\n乙 verb\n丙 noun\n\n乙 verb\n甲 noun\n\n" * 5, encoding="utf-8")
    rows = read_labelled(tmp_path / "rows.txt")
    model = train_neural("bilstm-crf", [Part(rows)], [rows], Scheme(["noun", "verb"]), max_iterations=20)
    assert nerlib.evaluate(rows, nerlib.Tagger(model)).f1 == 1


@pytest.mark.parametrize("precision", [torch.float16, torch.float32])
def test_the_precisions_of_other_hardware(precision, dataset, make_encoder, monkeypatch):
    """Float16 with a scaled loss is what a GPU gets."""
    use_precision(monkeypatch, precision)
    model = train_neural("bert-crf", [Part(dataset(200, 0))], [], SCHEME, encoder=make_encoder(), max_iterations=20)
    assert nerlib.evaluate(dataset(30, 1), nerlib.Tagger(model)).f1 > 0.95


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_scores_the_same_once_stored(architecture, dataset, make_encoder, monkeypatch):
    use_precision(monkeypatch, torch.float32)
    states = []
    with torch.nn.modules.module.register_module_forward_hook(lambda _, __, output: states.append(output)):
        data = dataset(1, 0)
        model = train_neural(
            "bert-crf", [Part(data)], [data], SCHEME, encoder=make_encoder(architecture), max_iterations=1
        )
        while_training = states[-1]
        nerlib.evaluate(data, nerlib.Tagger(model))
    assert states[-1] is not while_training
    torch.testing.assert_close(states[-1], while_training, atol=0.01, rtol=0)


def test_a_stored_encoder_cannot_name_code_to_run(dataset, make_encoder):
    model = train_neural("bert-crf", [Part(dataset(5, 0))], [], SCHEME, encoder=make_encoder(), max_iterations=1)
    expected = emissions(nerlib.Tagger(model), ["李明"])
    model.network.config["encoder"] |= {"attn_implementation": "nonsense", "_attn_implementation_internal": "nonsense"}
    assert np.array_equal(emissions(nerlib.Tagger(model), ["李明"]), expected)


def _set(folder, **settings):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: shutil.rmtree(folder), "no such folder"),
        (lambda folder: (folder / "config.json").unlink(), "config.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "gave no encoder"),
        (lambda folder: _set(folder, model_type="gpt2"), "architecture is gpt2"),
        (lambda folder: _set(folder, num_hidden_layers=2), "no weights for encoder.layer.1"),
        (lambda folder: [(folder / name).unlink() for name in ("vocab.txt", "tokenizer.json")], "vocabulary"),
    ],
)
def test_a_bad_encoder_is_one_line(spoil, message, dataset, make_encoder):
    spoil(folder := make_encoder())
    with pytest.raises(nerlib.NerlibError, match=message) as raised:
        train_neural("bert-crf", [Part(dataset(5, 0))], [], SCHEME, encoder=folder)
    assert str(raised.value).startswith(str(folder))
    assert "\n" not in str(raised.value)
