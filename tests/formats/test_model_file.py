import numpy as np
import pytest

import nerlib
from nerlib.formats.container import pack, unpack
from nerlib.formats.model_file import MODEL, model_to_bytes

DATA = [
    {"text": "李明在北京", "entities": [{"start": 0, "end": 2, "type": "PER"}, {"start": 3, "end": 5, "type": "LOC"}]}
] * 5


@pytest.fixture(scope="module")
def content():
    return model_to_bytes(nerlib.train(DATA).model)


def load(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    return nerlib.load(tmp_path / "model")


def test_a_model_is_read_back_whole(tmp_path, content):
    tagger = load(tmp_path, content)
    assert [entity.text for entity in tagger.tag("李明在北京")] == ["李明", "北京"]
    assert model_to_bytes(tagger.model) == content


@pytest.mark.parametrize("length", [0, 5, 14, 30, 60, -1])
def test_a_truncated_model_is_refused(tmp_path, content, length):
    with pytest.raises(nerlib.NerlibError, match=r"model: (damaged|not a)"):
        load(tmp_path, content[:length])


def test_any_altered_byte_is_noticed(tmp_path, content):
    for at in [*range(60), *np.random.default_rng(0).integers(60, len(content), 30)]:
        with pytest.raises(nerlib.NerlibError):
            load(tmp_path, content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(nerlib.NerlibError, match=r"version 2 is newer.*upgrade"):
        load(tmp_path, pack(MODEL._replace(version=2), {}, {}))


def test_a_model_of_other_jieba_data_is_refused(tmp_path, content):
    with unpack(MODEL, content, "model") as (settings, arrays):
        changed = pack(MODEL, settings | {"jieba": "0"}, arrays)
    with pytest.raises(nerlib.NerlibError, match="other jieba data"):
        load(tmp_path, changed)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(nerlib.NerlibError, match=r"nowhere: .*No such file"):
        nerlib.load(tmp_path / "nowhere")
