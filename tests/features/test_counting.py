import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from nerlib.features.counting import count_features, merge_counts
from nerlib.features.frame import Frame
from nerlib.features.templates import parse_templates

LABELS = 3
LINES = ["U0:%x[-2,0]", "U1:%x[0,0]/%x[1,1]", "U2:%x[-1,1]", "U2:%x[1,1]", "Ubias", "B3:%x[0,1]"]
LINES.append("U4:" + "/".join(f"%x[{shift},0]" for shift in range(-8, 9)))  # Its values overflow 63 bits.
TEMPLATES = parse_templates("\n".join(LINES), "test")


def random_sequences(seed, count=40):
    random = np.random.default_rng(seed)
    return [
        [(f"w{random.integers(30)}", "ab"[random.integers(2)]) for _ in range(random.integers(6))] for _ in range(count)
    ]


def frame_of(sequences):
    rows = [row for sequence in sequences for row in sequence]
    columns = {str(at): pa.array([row[at] for row in rows], pa.string()).dictionary_encode() for at in range(2)}
    return Frame(np.cumsum([0, *map(len, sequences)]), columns, np.arange(len(rows)), np.arange(len(rows)) + 1)


def spelled_out(sequences):
    """Each position's features, the slow way."""
    for rows in sequences:
        for at in range(len(rows)):

            def cell(match, rows=rows, at=at):
                row = at + int(match[1])
                if 0 <= row < len(rows):
                    return rows[row][int(match[2])]
                return f"_B{row if row < 0 else row - len(rows) + 1:+d}"

            yield [re.sub(r"%x\[(-?\d),(\d)\]", cell, line) for line in LINES if at or line[0] == "U"]


def counted(sequences, shards=1, min_count=1):
    return merge_counts([count_features(TEMPLATES, frame_of(sequences[at::shards])) for at in range(shards)], min_count)


def names(index):
    return index.spell(np.arange(len(index))).to_pylist()


@pytest.mark.parametrize("min_count", [1, 3])
def test_counts_are_those_of_the_spelled_out_features(min_count):
    sequences = random_sequences(0)
    expected = Counter(name for position in spelled_out(sequences) for name in position)
    index, counts = counted(sequences, min_count=min_count)
    assert dict(zip(names(index), counts, strict=True)) == {name: n for name, n in expected.items() if n >= min_count}
    assert all((np.diff(counts[start:end]) <= 0).all() for start, end in pairwise(index.first_features))


@pytest.mark.parametrize("shards", [2, 7, 50])
def test_features_and_their_order_do_not_depend_on_the_shards(shards):
    sequences = random_sequences(1)
    whole, divided = counted(sequences, 1, 2), counted(sequences, shards, 2)
    assert names(divided.features) == names(whole.features)
    assert divided.counts.tolist() == whole.counts.tolist()
    assert divided.features.vocabularies == whole.features.vocabularies


def test_new_text_is_encoded_as_the_known_features_at_each_position():
    index, sequences = counted(random_sequences(2, 15)).features, random_sequences(3)
    rows = {name: LABELS + at + max(at - index.singles, 0) * (LABELS - 1) for at, name in enumerate(names(index))}
    _, *kinds = index.encode(frame_of(sequences), LABELS)
    for at, expected in enumerate(spelled_out(sequences)):
        found = [row for kind in kinds for row in kind.rows[kind.offsets[at] : kind.offsets[at + 1]]]
        assert sorted(found) == sorted(rows[name] for name in expected if name in rows)


def test_one_index_finds_the_features_of_another():
    index, other = counted(random_sequences(4)).features, counted(random_sequences(5)).features
    numbers = {name: at for at, name in enumerate(names(index))}
    assert index.find(other).tolist() == [numbers.get(name, -1) for name in names(other)]


def test_selecting_keeps_the_chosen_features_and_only_their_values():
    index = counted(random_sequences(6)).features
    chosen = index.select(np.arange(len(index)) < 2)
    assert names(chosen) == names(index)[:2]
    assert [len(chosen.vocabularies[name]) for name in "01"] == [2, 0]
