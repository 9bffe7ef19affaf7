"""Exact-match scores for DATE, TIME, MONEY and PERCENT on 300 sentences of silver.

numeric_labels.jsonl has 30 sentences of each genre, drawn at random from those with a digit or a Chinese numeral. They
were drawn once the grammar was finished, and model-labelled without sight of its output. Do not tune on them.
"""

import json
from pathlib import Path

import nerlib
from benchmarks.common import parser, print_table, silver
from nerlib.schema import NUMERIC_TYPES

LABELS = Path(__file__).with_name("numeric_labels.jsonl")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--errors", action="store_true", help="list what was missed or wrongly found")
    arguments = options.parse_args()
    genres = silver(arguments.data)
    rows = [json.loads(line) for line in LABELS.read_text("utf-8").splitlines()]
    texts = [genres[row["genre"]][row["row"]] for row in rows]
    gold = {(index, *entity) for index, row in enumerate(rows) for entity in row["entities"]}
    found = {
        (index, entity["start"], entity["end"], entity["type"])
        for index, entities in enumerate(nerlib.load().tag_batch(texts).to_pylist())
        for entity in entities
        if entity["type"] in NUMERIC_TYPES
    }
    table = []
    for name, kinds in [*((kind, [kind]) for kind in NUMERIC_TYPES), ("All", NUMERIC_TYPES)]:
        labelled, given, right = (sum(each[-1] in kinds for each in spans) for spans in (gold, found, gold & found))
        table.append((name, labelled, given, right, f"{200 * right / (labelled + given):.1f}"))
    print_table(("Type", "Labelled", "Found", "Right", "F1"), table)
    if arguments.errors:
        for index, start, end, kind in sorted(gold ^ found):
            text, error = texts[index], "missed" if (index, start, end, kind) in gold else "wrong"
            print(error, kind, f"{text[:start][-8:]}[{text[start:end]}]{text[end:][:8]}")


if __name__ == "__main__":
    main()
