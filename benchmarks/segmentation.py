"""Segmentation with parts of speech on one core: agreement with jieba.posseg, and speed against it and rjieba.tag."""

import logging
import time
from collections.abc import Iterator

import jieba
import jieba.posseg
import rjieba

import nerlib
from benchmarks.common import batches, characters, each_rate, news, parser, print_table, rate, sample, seconds, silver


def compare(genres: dict[str, list[str]], size: int, jieba_size: int) -> Iterator[list[object]]:
    for genre, sentences in genres.items():
        texts = sample(sentences, size)
        # jieba is some 50 times slower on characters that its HMM does not list.
        few = sample(texts, jieba_size // 10 if genre in ("traditional", "wiki") else jieba_size)
        start = time.perf_counter()
        expected = [jieba.posseg.lcut(text) for text in few]
        original = characters(few) / (time.perf_counter() - start)
        rust = each_rate(rjieba.tag, texts)
        ours = characters(texts) / sum(seconds(nerlib.cut_batch, batch) for batch in batches(texts))
        same = sum(
            [(token.text, token.pos) for token in nerlib.cut(text)] == [tuple(pair) for pair in pairs]
            for text, pairs in zip(few, expected, strict=True)
        )
        speeds = [rate(ours), rate(original), rate(rust), f"{ours / original:.0f}x", f"{ours / rust:.1f}x"]
        yield [genre, f"{same} of {len(few)}", *speeds]


def main() -> None:
    options = parser(__doc__).parse_args()
    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    for warm_up in (rjieba.tag, nerlib.cut, lambda text: nerlib.cut_batch([text])):
        warm_up("李明在北京")
    genres = {"news/test": news(options.data, "test")[0], **silver(options.data)}
    print("Characters a second, from Python strings.\n")
    print_table(
        ["Text", "Sentences equal to jieba's", "cut_batch", "jieba.posseg", "rjieba.tag", "To jieba", "To rjieba"],
        compare(genres, *((250_000, 5_000) if options.quick else (2_000_000, 250_000))),
    )


if __name__ == "__main__":
    main()
