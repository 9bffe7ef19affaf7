"""The model file. It holds the logical model; tables for fast lookup are derived when it is loaded."""

import os
from importlib import import_module
from pathlib import Path

import numpy as np

from nerlib.errors import NerlibError
from nerlib.formats.container import Format, pack, unpack
from nerlib.model import Model
from nerlib.segment.segmenter import jieba_checksum
from nerlib.text.codepoints import CODE_POINTS

MODEL = Format("nerlib model", 1, "give a whole copy of a file that `nerlib train` wrote")
MAX_LABELS = 2000

_NETWORKS = {
    "templates": ("nerlib.features.weights", "TemplateWeights"),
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


def model_from_bytes(content: bytes, source: str) -> Model:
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


def read_model(path: str | os.PathLike[str]) -> Model:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise NerlibError(f"{path}: cannot read the model ({error.strerror}); check the path") from None
    return model_from_bytes(content, str(path))


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """The file appears whole or not at all."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(model_to_bytes(model))
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
