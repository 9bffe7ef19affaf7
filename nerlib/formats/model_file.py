"""The model file. It holds the logical model; tables for fast lookup are derived when it is loaded."""

import os
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np

from nerlib.errors import NerlibError
from nerlib.formats.container import MAGIC_BYTES, Format, pack, require_magic, unpack
from nerlib.formats.writing import write_whole
from nerlib.model import Model
from nerlib.segment.segmenter import jieba_checksum
from nerlib.text.codepoints import CODE_POINTS

MODEL = Format("nerlib model", 1, "give a whole copy of a file that `nerlib train` wrote")
MAX_LABELS = 2000
_CRFPP_STARTS = (b"d\0\0\0", b"version:", b"\xef\xbb\xbfversion:")  # binary, text, and text with a BOM

# Each kind's module and class. They are imported when needed, as a model has just one.
_NETWORKS = {
    "templates": ("nerlib.features.weights", "TemplateWeights"),
    "memm": ("nerlib.features.memm", "MemmWeights"),
    "strings": ("nerlib.features.spelled", "StringWeights"),
    "neural": ("nerlib.neural.network", "NeuralWeights"),
}


def model_to_bytes(model: Model) -> bytes:
    network, arrays = model.network.to_parts()
    settings = {
        "labels": model.labels,
        "constrained": model.constrained,
        "user_words": model.user_words,
        "numeric": model.numeric,
        "calibration": model.calibration,
        "training": model.training,
        "jieba": jieba_checksum(),
        "kind": model.network.kind,
        "network": network,
    }
    return pack(MODEL, settings, {"fold": model.fold, **arrays})


def model_from_bytes(content: bytes, source: str, encoding: str | None = None) -> Model:
    """One of nerlib's models, or one of CRF++'s, whose strings are in `encoding`."""
    if content.startswith(_CRFPP_STARTS):
        from nerlib.formats.crfpp_model import crfpp_model_from_bytes

        return crfpp_model_from_bytes(content, source, encoding)
    with unpack(MODEL, content, source) as (settings, arrays):
        if settings["jieba"] != jieba_checksum():
            raise NerlibError(f"{source}: trained with other jieba data than is installed; reinstall jieba 0.42.1")
        if settings["kind"] not in _NETWORKS:
            raise NerlibError(f"{source}: this nerlib has no {settings['kind']!r} models; upgrade nerlib")
        labels, fold = tuple(map(str, settings["labels"])), arrays["fold"]
        if not 0 < len(labels) <= MAX_LABELS:
            raise ValueError(f"it has {len(labels)} labels")
        if fold.dtype != np.int32 or fold.shape[1:] != (2,) or ((fold < 0) | (fold >= CODE_POINTS)).any():
            raise ValueError("its fold is not pairs of characters")
        module, name = _NETWORKS[settings["kind"]]
        slope, intercept = map(float, settings["calibration"])
        return Model(
            labels,
            getattr(import_module(module), name).from_parts(settings["network"], arrays, len(labels)),
            bool(settings["constrained"]),
            fold,
            tuple((str(word), count and int(count), pos and str(pos)) for word, count, pos in settings["user_words"]),
            bool(settings["numeric"]),
            (slope, intercept),
            dict(settings["training"]),
        )


def require_model(file: BinaryIO, source: str) -> None:
    """Refuse what is no model by its first bytes, as it may be a whole corpus."""
    if not (start := file.read(MAGIC_BYTES)).startswith(_CRFPP_STARTS):
        require_magic(MODEL, start, source)


def read_model(path: str | os.PathLike[str], encoding: str | None = None) -> Model:
    try:
        if os.path.isfile(path):  # Looking into a pipe would use it up.
            with open(path, "rb") as file:
                require_model(file, str(path))
        content = Path(path).read_bytes()
    except OSError as error:
        raise NerlibError(f"{path}: cannot read the model ({error.strerror}); check the path") from None
    return model_from_bytes(content, str(path), encoding)


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    with write_whole(path) as file:
        file.write(model_to_bytes(model))
