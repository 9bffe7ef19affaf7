"""Any file gives one line of error or a dataset that keeps its promises."""

import io
import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nerlib.errors import NerlibError
from nerlib.evaluation import evaluate_predicted
from nerlib.summary import summarise

RECORD = {"text": "李明 在北京", "entities": [{"start": 0, "end": 3, "type": "PER"}], "confidence": 0.5}
SEEDS = [
    "李 B-PER\n明 I-PER\n。 O\n在 ?\n\n# note\nNew S-LOC\nYork O\n",
    "1\t李\tB-PER\tB-PER\n2\t明\tE-PER\tO\n\n1\tok\tO\tS-X\n",
    'word,tag\n",",O\n,,O\ncat,NN\n',
    "[红星/nz 工厂/n]nt 好/a\n",
    json.dumps(RECORD | {"unknown": [[1, 5]]}, ensure_ascii=False) + '\n{"text": "好", "label": [[0, 1, "X"]]}',
    '[{"text": "北京", "label": {"LOC": {"北京": [[0, 1]]}}}]',
]
PIECES = [*' \t\n\r\u3000\ufeff\0#,;"?-_/.。[]{}:019BIOa北😀', "\n\n", "-DOCSTART-", "B-X", "null", "1e999", "9" * 30]


def mutate(content, pieces, generator):
    for _ in range(generator.randint(1, 4)):
        at = generator.randint(0, len(content))
        cut = generator.choice([0, 0, 1, 1, 3, 20])
        content = content[:at] + generator.choice([content[:0], generator.choice(pieces)]) + content[at + cut :]
    return content


def check(dataset):
    codes, bounds = dataset.texts
    assert bounds[0] == 0 and bounds[-1] == len(codes) and (np.diff(bounds) >= 0).all()
    covered = np.zeros(len(codes), int)
    for starts, ends, _ in (dataset.entities, dataset.unknown):
        assert (starts < ends).all() and (ends[:-1] <= starts[1:]).all()
        assert (ends <= bounds[np.searchsorted(bounds, starts, "right")]).all()
        for start, end in zip(starts, ends, strict=True):
            covered[start:end] += 1
    assert covered.max() <= 1
    assert all(0 <= kind < len(dataset.types) for kind in dataset.entities.types)
    assert not any(chr(code).isspace() for code in codes[[*dataset.entities.starts, *dataset.entities.ends - 1]])
    if rows := dataset.rows:
        tokens = ["".join(map(chr, codes[start:end])) for start, end in zip(rows.starts, rows.ends, strict=True)]
        assert tokens == rows.columns[0].to_pylist()
        assert (rows.starts[rows.bounds[:-1]] == bounds[:-1]).all()
    assert "Examples:" in summarise([dataset], [dataset.take([0])])


def survives(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except NerlibError as error:
        assert "\n" not in str(error)
        return None


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_text_formats(read, seed):
    generator = random.Random(seed)
    contents = [mutate(SEEDS[seed], PIECES, generator) for _ in range(200)]
    datasets = [survives(read, each, encoding="utf-8", segmented=generator.random() < 0.1) for each in contents]
    assert any(datasets)
    for dataset in filter(None, datasets):
        check(dataset)


def test_parquet(read):
    generator, file = random.Random(0), io.BytesIO()
    pq.write_table(pa.Table.from_pylist([RECORD] * 3), file, compression="none", store_schema=False)
    for _ in range(300):
        content = bytearray(file.getvalue())
        content[generator.randrange(4, len(content))] = generator.randrange(256)
        if dataset := survives(read, bytes(content)):
            check(dataset)


def test_predictions(tmp_path):
    generator, path = random.Random(0), tmp_path / "data"
    for _ in range(200):
        path.write_bytes(mutate(SEEDS[1], PIECES, generator).encode())
        if evaluation := survives(evaluate_predicted, [path], errors=5, encoding="utf-8"):
            assert 0 <= evaluation.f1 <= 1
