"""The settings that suit a set of data, where the user has not chosen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nerlib.errors import NerlibError
from nerlib.training.options import MAX_SHARDS, Options
from nerlib.training.survey import Survey, sources

_SHARD_CHARACTERS = 500_000
_SMALL_CHARACTERS = 1_000_000
_LARGE_CHARACTERS = 5_000_000  # Beyond this, rare features are dropped, and held-out texts are not worth a second run.
_LARGE_FEATURES = 1_000_000
_VISITED_CHARACTERS = 1_000_000  # by all the online passes together, as far as `_PASSES` allows
_PASSES, _LARGE_PASSES = (8, 30), 6
_SWAPS = 3
_DAMPING, _ENTITIES_PER_DAMPING = (0.01, 10.0), 2000
_HELD_SHARE, _HELD_CHARACTERS = 0.1, 100_000
_ENOUGH_TO_HOLD_OUT = 500  # texts, and entities; with fewer, a held-out score is noise
_FEWEST_TO_HOLD_OUT = 50


def choose_settings(options: Options, surveys: Sequence[Survey], *, has_dev: bool) -> Options:
    characters = sum(each.characters for each in surveys)
    large, continued = is_large(surveys), options.start_from is not None
    algorithm = options.algorithm or ("lbfgs" if options.is_penalised else "online")
    usual: dict[str, Any] = {
        "algorithm": algorithm,
        "template": None if continued else usual_template(surveys),
        "l1": 0.0,
        "l2": (1.0 if continued else 0.1) if algorithm == "lbfgs" and options.l1 is None else 0.0,
        "max_iterations": 500,
        "patience": 0,
        "min_count": 2 if large else 1,
        "max_features": _LARGE_FEATURES if large and not continued else None,
        "shards": min(2 << (characters // (2 * _SHARD_CHARACTERS)).bit_length(), MAX_SHARDS),
    }
    if algorithm == "online":
        passes = _LARGE_PASSES if large else min(max(_VISITED_CHARACTERS // characters, _PASSES[0]), _PASSES[1])
        usual |= {"dropout": 0.15, "rate": 0.1, "damping": _damping(surveys), "max_iterations": passes}
        usual["swaps"] = _SWAPS if options.template is None and usual["template"] == "wide" else 0
        enough = min(sum(each.texts for each in surveys), sum(each.entities for each in surveys)) >= _ENOUGH_TO_HOLD_OUT
        if options.max_iterations is None and (has_dev or enough):
            usual["patience"] = max(passes // 3, 3)
    return replace(options, **{name: value for name, value in usual.items() if getattr(options, name) is None})


def usual_template(surveys: Sequence[Survey]) -> str:
    suited = max(surveys, key=lambda each: each.characters).template
    is_small = sum(each.characters for each in surveys) < _SMALL_CHARACTERS
    return "wide" if suited == "default" and is_small else suited


def _damping(surveys: Sequence[Survey]) -> float:
    """Rare features overfit, unless entities are so few that there is little else, or the cut-off has removed them."""
    least, most = _DAMPING
    entities = sum(each.entities for each in surveys)
    return least if is_large(surveys) else round(min(max(entities / _ENTITIES_PER_DAMPING, least), most), 2)


def is_large(surveys: Sequence[Survey]) -> bool:
    return sum(each.characters for each in surveys) > _LARGE_CHARACTERS


def held_out_share(surveys: Sequence[Survey]) -> float:
    if (texts := sum(each.texts for each in surveys)) < _FEWEST_TO_HOLD_OUT:
        raise NerlibError(
            f"{sources(surveys)}: {texts} texts are too few to hold some out; give --dev, or no --patience"
        )
    return min(_HELD_SHARE, _HELD_CHARACTERS / sum(each.characters for each in surveys))
