"""Damaged models and templates give a NerlibError or a usable model, and no kernel reads outside an array."""

import copy
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from nerlib.crfpp.label import Labeller
from nerlib.crfpp.rows import as_dataset
from nerlib.errors import NerlibError
from nerlib.features.counting import count_features
from nerlib.features.spelled import file_frame
from nerlib.features.templates import parse_templates
from nerlib.features.weights import TemplateWeights
from nerlib.formats.columns import split_columns
from nerlib.formats.container import pack, unpack
from nerlib.formats.model_file import MODEL, model_from_bytes, model_to_bytes
from nerlib.model import Model
from nerlib.tagger import Tagger

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
PIECES = ["", "\n", "\n\n", " ", "-", "9" * 12, "%x[", "%x[9,0]", "%x[-8,1]", "]", "B", "U", "\0", "nan", "e99", "北"]
PIECES += ["\nunit: word\n", "\ncolumns: a a\n", "\nB\n", "\nB2:%x[1,0]\n", "²", "\r"]
TEXT_TEMPLATE = "columns: char pos\nU0:%x[0,0]\nU1:%x[-1,0]/%x[2,1]\nB\n"
VALUES = [None, 0, -1, 2**70, 1e308, float("nan"), "", "x", [], {}, [[]], ["P"], ["P", "P", "Q"], [1, 2], [["a", 1]]]


def damage_text(text, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(min(len(text), chance.choice([200, len(text)])) + 1)
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 0, 1, 5]) :]
    return text


def damage_bytes(content, chance):
    """A changed byte near the start, a cut, or one 32-bit word in use replaced by another."""
    content, kind = bytearray(content), chance.randrange(5)
    if kind == 0:
        content[chance.randrange(130)] = chance.randrange(256)
    elif kind == 1:
        del content[chance.randrange(len(content)) :]
    else:
        words = np.frombuffer(content, "<i4", offset=len(content) % 4)
        used = np.flatnonzero(words)
        at = chance.choice(used)
        words[at] = chance.choice([0, 1, -1, 2**31 - 1, -(2**31), words[at] ^ 1, words[chance.choice(used)]])
    return bytes(content)


def damage_contents(content, chance):
    """Other settings or arrays, under a checksum that is right."""
    with unpack(MODEL, content, "model") as (settings, arrays):
        settings = copy.deepcopy(settings)
    if chance.random() < 0.4:
        place = chance.choice([settings, settings["network"]])
        name = chance.choice(sorted(place))
        place[name] = damage_text(place[name], chance) if name == "templates" else chance.choice(VALUES)
        return pack(MODEL, settings, arrays, compress=False)
    name = chance.choice(sorted(arrays))
    array = arrays[name]
    options = [array[1:], array[:0], array[::-1], arrays[chance.choice(sorted(arrays))]]
    if isinstance(array, np.ndarray):
        changed = array.copy()
        extremes = [np.nan, np.inf, 3e38, -3e38] if array.dtype.kind == "f" else [-1, 0, 99, 2**31 - 1]
        changed.ravel()[chance.randrange(array.size or 1) :][:9] = chance.choice(extremes)
        options += [changed, changed, changed, array.T, array.ravel(), array.astype(np.int64), array[:, 1:]]
    else:
        options += [pa.array([chance.choice([None, "", "U", "a"]), *array.to_pylist()[1:]], array.type)]
    return pack(MODEL, settings, arrays | {name: chance.choice(options)}, compress=False)


def template_model(text, file):
    templates = parse_templates(text, "template")
    frame = file_frame(templates, as_dataset(file, "data"))
    if frame is None:
        raise NerlibError("the data lacks a column")
    index = count_features(templates, frame).features
    table = np.random.default_rng(0).normal(size=(index.row_count(3), 3)).astype(np.float32)
    return model_to_bytes(Model(("O", "B", "I"), TemplateWeights(index, table), fold=np.array([[98, 97]], np.int32)))


def fuzz(folder):
    chance = random.Random(0)
    file = split_columns((folder / "data").read_text(), "data")
    template, text = ((folder / name).read_text() for name in ("template", "model.txt"))
    ours, binary = ((folder / name).read_bytes() for name in ("model", "model.bin"))
    trained = template_model(template, file)
    of_text = template_model(TEXT_TEMPLATE, file)
    makers = {
        "text": lambda: damage_text(text, chance).encode(),
        "binary": lambda: damage_bytes(binary, chance),
        "strings": lambda: damage_contents(ours, chance),
        "templates": lambda: damage_contents(trained, chance),
        "template": lambda: template_model(damage_text(template, chance), file),
        "raw text": lambda: damage_contents(of_text, chance),
        "raw text's template": lambda: template_model(damage_text(TEXT_TEMPLATE, chance), file),
    }
    for name, make in makers.items():
        outcomes = Counter()
        for _ in range(ROUNDS):
            try:
                model = model_from_bytes(make(), "model", "utf-8")
                if name.startswith("raw text"):
                    Tagger(model).annotate(["ab北京c", ""], scores=True)
                else:
                    labeller = Labeller(model, "model", verbosity=chance.randrange(3), nbest=chance.randrange(3))
                    assert b"".join(labeller.label(file, "data")).decode().count("\n") > len(file.lines)
            except NerlibError as error:
                assert "\n" not in str(error), error
                outcomes["refused"] += 1
            else:
                outcomes["used"] += 1
        assert len(outcomes) == 2, (name, outcomes)


def test_damaged_models_and_templates(files):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    result = subprocess.run([sys.executable, __file__, files], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]


def test_any_change_to_our_own_file_is_noticed(files):
    content, chance = (files / "model").read_bytes(), random.Random(0)
    for damaged in {damage_bytes(content, chance) for _ in range(200)} - {content}:
        with pytest.raises(NerlibError):
            model_from_bytes(damaged, "model")


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]))
