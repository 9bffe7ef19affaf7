import struct

import numpy as np
import pytest

# U1's cells can spell one string in several ways, U2 is shared by two columns, and the B lines are of every sort.
TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[-2,0]\nU2:%x[2,1]\nU\nB\nB1:%x[0,1]\n"


@pytest.fixture(scope="session")
def rows():
    """Sequences of `token class label`."""
    random = np.random.default_rng(0)
    tokens = ["a", "b", "c", "a/b", "b/c", "北", "_B-1"]
    return [
        [[tokens[token], "abx"[random.integers(3)], "PQR"[(token + (random.random() < 0.2)) % 3]] for token in sequence]
        for sequence in (random.integers(len(tokens), size=random.integers(1, 6)) for _ in range(40))
    ]


@pytest.fixture(scope="session")
def files(tmp_path_factory, rows, cli):
    """A folder with `template`, `data`, and their model as `model`, `model.txt` and CRF++'s binary `model.bin`."""
    folder = tmp_path_factory.mktemp("crfpp")
    (folder / "template").write_text(TEMPLATE)
    (folder / "data").write_text("".join("".join(" ".join(row) + "\n" for row in each) + "\n" for each in rows))
    assert cli("crf_learn", "-t", folder / "template", folder / "data", folder / "model").exit_code == 0
    (folder / "model.bin").write_bytes(_to_binary((folder / "model.txt").read_bytes()))
    return folder


@pytest.fixture(scope="session")
def to_binary():
    return _to_binary


def _to_binary(text):
    """CRF++'s binary form of a text model, with a double array that packs nothing."""
    _, labels, templates, dictionary, weights = text.split(b"\n\n")
    units = [[0, 0]]

    def place(entries):
        base, children = len(units), {}
        for key, value in entries:
            children.setdefault(key[0] + 1 if key else 0, []).append((key[1:], value))
        units.extend([0, 0] for _ in range(max(children) + 1))
        for code, below in children.items():
            units[base + code] = [place(below) if code else ~below[0][1], base]
        return base

    units[0][0] = place([(key, int(first)) for first, key in (line.split(b" ", 1) for line in dictionary.split(b"\n"))])
    blocks = [struct.pack("<I", len(each) + 1) + each.replace(b"\n", b"\0") + b"\0" for each in (labels, templates)]
    table = np.array(weights.split(), "<f4")
    header = struct.pack("<IidIII", 100, 0, 1.0, len(table), 2, 8 * len(units))
    return b"".join([header, *blocks, np.array(units, "<i4").tobytes(), table.tobytes()])
