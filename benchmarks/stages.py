"""Where `tag_batch` spends its time on silver, in nanoseconds a character."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import nerlib
from benchmarks.common import batches, characters, parser, print_table, sample, seconds, silver
from nerlib import recogniser, tagger
from nerlib.features.lookup import Lookup
from nerlib.segment.segmenter import Segmenter

STAGES = {
    "Strings to code points": [(tagger, "decode_batch")],
    "Fold, wrapping, markup, sentences": [
        (tagger, name) for name in ("fold", "unwrap", "find_markup", "sentence_bounds")
    ],
    "Words and POS": [(Segmenter, "segment")],
    "Columns and lookup": [(Lookup, "__call__")],
    "Viterbi": [(recogniser, "best_paths")],
    "Numeric grammar and overlaps": [(tagger, "combine")],
    "Spans to Arrow": [(recogniser, "find_names"), (recogniser, "balance"), (tagger, "spans_to_arrow")],
}


def timed(function: Callable[..., Any], stage: str, times: Counter[str]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter_ns()
        result = function(*arguments, **options)
        times[stage] += time.perf_counter_ns() - start
        return result

    return call


def main() -> None:
    options = parser(__doc__).parse_args()
    texts = [text for genre in silver(options.data).values() for text in genre]
    texts = sample(texts, 2_000_000) if options.quick else texts
    usual, unfused, times = nerlib.load(), nerlib.load(), Counter[str]()
    unfused.recogniser.compiled = None  # Then each stage is a call of its own.
    for each in (usual, unfused):
        each.tag_batch(["李明2024年5月在北京花了30元。"])
    fused = 1e9 * sum(seconds(usual.tag_batch, batch) for batch in batches(texts))
    for stage, functions in STAGES.items():
        for owner, name in functions:
            setattr(owner, name, timed(getattr(owner, name), stage, times))
    whole = 1e9 * sum(seconds(unfused.tag_batch, batch) for batch in batches(texts))
    rows = {stage: times[stage] for stage in STAGES} | {"Python between stages": whole - times.total(), "All": whole}
    rows["All, with the middle stages in one call as usual"] = fused
    print_table(
        ["Stage", "ns a character"], ([stage, f"{taken / characters(texts):.1f}"] for stage, taken in rows.items())
    )


if __name__ == "__main__":
    main()
