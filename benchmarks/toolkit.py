"""`nerlib crf_test` against CRF++'s, and `nerlib.CRF` against sklearn-crfsuite on the same dicts."""

import filecmp
import gzip
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import sklearn_crfsuite

import nerlib
from benchmarks.common import NERLIB, news, parser, print_table, run, seconds

REPEATS = 2
TEMPLATES = [
    *(f"%x[{shift},0]" for shift in range(-2, 3)),
    *(f"%x[{shift},0]/%x[{shift + 1},0]" for shift in (-1, 0)),
    *(f"%x[{shift},1]/%x[{shift},2]" for shift in (-1, 0, 1)),
]


def write_template(path: Path) -> None:
    path.write_text("".join(f"U{number}:{cells}\n" for number, cells in enumerate(TEMPLATES)) + "B\n")


def write_columns(data: Path, path: Path, tokens: int) -> None:
    """news/train, begun again if it has fewer than `tokens`."""
    write_sentences(cycle(zip(*news(data, "train"), strict=True)), path, tokens)


def write_sentences(sentences: Iterable[tuple[str, list[str]]], path: Path, tokens: int) -> None:
    """As `character place POS tag`, until there are `tokens` rows."""
    with path.open("w", encoding="utf-8") as file:
        for text, tags in sentences:
            for start, end, _, pos in nerlib.cut(text):
                places = "S" if end - start == 1 else f"B{'I' * (end - start - 2)}E"
                file.writelines(f"{text[at]} {place} {pos} {tags[at]}\n" for at, place in enumerate(places, start))
            file.write("\n")
            if (tokens := tokens - len(text)) <= 0:
                return


def crf_test(data: Path, crfpp: Path, folder: Path, tokens: int) -> Iterator[list[str]]:
    """Both programs read the same binary model, and start-up counts."""
    template, columns, binary, ours, theirs = (folder / name for name in ("template", "data", "bin", "ours", "theirs"))
    write_template(template)
    write_columns(data, columns, tokens)
    run(*NERLIB, "crf_learn", "-m", "20", "-t", template, columns, folder / "model")
    run(crfpp / "crf_learn", "-C", folder / "model.txt", binary)
    (folder / "row").write_text("北 S ns O\n", encoding="utf-8")
    for name, path, option in [
        ("one token", folder / "row", "-v0"),
        *((f"{tokens:,} tokens, {option}", columns, option) for option in ("-v0", "-v1", "-v2", "-n3")),
    ]:
        other = min(run(crfpp / "crf_test", "-m", binary, option, "-o", theirs, path).seconds for _ in range(REPEATS))
        own = min(run(*NERLIB, "crf_test", "-m", binary, option, "-o", ours, path).seconds for _ in range(REPEATS))
        if option == "-v0" and not filecmp.cmp(ours, theirs, shallow=False):
            name += " (the outputs DIFFER)"
        yield [name, f"{other:.2f}", f"{own:.2f}", f"{other / own:.1f}x"]


def spanish(path: Path, sentences: int | None) -> tuple[list[list[dict[str, Any]]], list[list[str]]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [[line.split() for line in block.split("\n")] for block in file.read().strip().split("\n\n")[:sentences]]
    return [[features(each, at) for at in range(len(each))] for each in rows], [[r[-1] for r in each] for each in rows]


def features(rows: list[list[str]], at: int) -> dict[str, Any]:
    """Strings, booleans and a number: case, endings and POS, of a word and its neighbours."""
    word = rows[at][0]
    found = {"bias": 1.0, "suffix3": word[-3:], "suffix2": word[-2:], "digits": word.isdigit()}
    for shift in (-1, 0, 1):
        if 0 <= at + shift < len(rows):
            word, pos, _ = rows[at + shift]
            values = {"lower": word.lower(), "title": word.istitle(), "upper": word.isupper(), "pos": pos, "p": pos[:2]}
            found |= {sys.intern(f"{shift}:{name}"): value for name, value in values.items()}
        else:
            found[f"{shift}:outside"] = True
    return found


def estimator(data: Path, sentences: int | None) -> Iterator[list[str]]:
    X, y = spanish(data / "spanish" / "esp.train.gz", sentences)
    test = spanish(data / "spanish" / "esp.testa.gz", sentences)
    settings = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}
    models = sklearn_crfsuite.CRF(**settings), nerlib.CRF(**settings)
    nerlib.CRF().fit(X[:9], y[:9]).predict_marginals(X[:9])  # Loads the kernels.

    def compare(name: str, call: Any, repeats: int = REPEATS) -> list[str]:
        other, own = (min(seconds(partial(call, model)) for _ in range(repeats)) for model in models)
        return [name, f"{other:.2f}", f"{own:.2f}", f"{other / own:.1f}x"]

    yield compare("fit, 100 iterations (s)", lambda model: model.fit(X, y), 1)
    yield compare("predict (s)", lambda model: model.predict(X))
    yield compare("predict_marginals (s)", lambda model: model.predict_marginals(test[0]))
    yield compare("predict_single on each sentence (s)", lambda model: list(map(model.predict_single, test[0])))
    yield ["objective", f"{models[0].training_log_.last_iteration['loss']:.1f}", f"{models[1].objective_:.1f}", ""]
    yield ["accuracy on esp.testa", *(f"{model.score(*test):.4f}" for model in models), ""]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--crfpp", type=Path, help="the folder that holds CRF++'s crf_learn and crf_test")
    options = arguments.parse_args()
    if options.crfpp and (options.crfpp / "crf_test").exists():
        with tempfile.TemporaryDirectory() as folder:
            rows = crf_test(options.data, options.crfpp, Path(folder), 100_000 if options.quick else 2_000_000)
            print_table(["crf_test", "CRF++ (s)", "nerlib (s)", "Ratio"], rows)
    else:
        print("Skipping crf_test: --crfpp does not name a folder with CRF++'s programs.\n")
    rows = estimator(options.data, 1000 if options.quick else None)
    print_table(["spanish/esp.train", "sklearn-crfsuite", "nerlib.CRF", "Ratio"], rows)


if __name__ == "__main__":
    main()
