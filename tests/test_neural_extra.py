"""What happens without the neural extra, whether or not it is installed here."""

import pickle
import sys

import numpy as np
import pyarrow as pa
import pytest

import nerlib
from nerlib.formats.model_file import read_model, write_model
from nerlib.model import Model
from nerlib.neural.inputs import Vocabulary
from nerlib.neural.network import NeuralWeights

REMEDY = 'pip install ".[neural]"'


@pytest.fixture(autouse=True)
def no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.fixture
def path(tmp_path):
    vocabulary = Vocabulary({"char": pa.array(["李"], pa.large_string())})
    network = NeuralWeights("bert-crf", {}, vocabulary, np.zeros(8, np.uint8))
    write_model(Model(("O", "S-PER"), network), tmp_path / "model.nerlib")
    return tmp_path / "model.nerlib"


def test_the_file_can_be_read_and_sent_to_workers(path):
    assert pickle.loads(pickle.dumps(read_model(path))).network.family == "bert-crf"


def test_using_a_model_says_how_to_install(path):
    with pytest.raises(nerlib.NerlibError) as raised:
        nerlib.load(path).tag("李明")
    assert str(raised.value).startswith(f"{path}: neural models need")
    assert REMEDY in str(raised.value)


@pytest.mark.parametrize("family", ["bilstm-crf", "bert-crf"])
def test_training_says_how_to_install(cli, tmp_path, family):
    result = cli("train", "examples/train.jsonl", "--family", family, "--output", tmp_path / "model.nerlib")
    assert result.exit_code != 0
    assert REMEDY in result.output
    assert len(result.output.splitlines()) == 1
