import itertools
import json
import pickle
import re
from collections import Counter

import numpy as np
import pytest

import nerlib
from nerlib.crfpp import label
from nerlib.errors import NerlibError
from nerlib.models import DEFAULT_MODEL
from nerlib.training import unmasked

NUMBER = re.compile(r"\d\.\d{6}")


def spell(line, sequence, position):
    def cell(match):
        at = position + int(match[1])
        outside = at if at < 0 else at - len(sequence) + 1
        return sequence[at][int(match[2])] if 0 <= at < len(sequence) else f"_B{outside:+d}"

    return re.sub(r"%x\[(-?\d),(\d)\]", cell, line)


def features(lines, sequence):
    return [
        (position, spell(line, sequence, position))
        for position in range(len(sequence))
        for line in lines
        if position or line[0] == "U"
    ]


class TextModel:
    """CRF++'s text model, scored a string at a time and a path at a time."""

    def __init__(self, path):
        _, self.labels, self.lines, dictionary, weights = (each.split("\n") for each in path.read_text().split("\n\n"))
        self.firsts = {key: int(first) for first, key in (line.split(" ", 1) for line in dictionary)}
        self.weights = np.array(weights[:-1], float)

    def probabilities(self, sequence):
        size = len(self.labels)
        paths = np.array(list(itertools.product(range(size), repeat=len(sequence))))
        scores = np.zeros(len(paths))
        for at, key in features(self.lines, sequence):
            if key in self.firsts:
                scores += self.weights[self.firsts[key] + paths[:, at] + (key[0] == "B") * paths[:, at - 1] * size]
        names = ("".join(self.labels[each] for each in path) for path in paths)
        return dict(zip(names, np.exp(scores - np.logaddexp.reduce(scores)), strict=True))


def last(name, output):
    return float(re.findall(rf"{name}\s*([\d.]+)", output)[-1])


def assert_same_output(found, expected):
    assert NUMBER.sub("P", found) == NUMBER.sub("P", expected)
    assert np.allclose(*(np.array(NUMBER.findall(each), float) for each in (found, expected)), atol=1e-5)


def refusal(result):
    assert result.exit_code == 1 and result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize("extra", ["B", "", "B\nB\nB9"])
@pytest.mark.parametrize("freq", [1, 3])
def test_features_and_objective_are_those_of_strings(cli, files, rows, tmp_path, extra, freq, monkeypatch):
    monkeypatch.setattr(unmasked, "_SMALLEST_SHARD", 1)
    lines = [line for line in (files / "template").read_text().split() if line != "B"] + extra.split()
    (tmp_path / "template").write_text("\n".join(lines))
    result = cli("crf_learn", "-t", "-p3", "-c2", "-f", freq, tmp_path / "template", files / "data", tmp_path / "m")
    model = TextModel(tmp_path / "m.txt")
    counts = Counter(key for sequence in rows for _, key in features(lines, sequence))
    assert set(model.firsts) == {key for key, count in counts.items() if count >= freq}
    assert last("features:", result.output) == len(model.weights) == sum(3 ** (1 + (k[0] == "B")) for k in model.firsts)
    loss = -sum(np.log(model.probabilities(each)["".join(row[-1] for row in each)]) for each in rows)
    assert last("obj=", result.output) == pytest.approx(loss + model.weights @ model.weights / 4, rel=1e-5)
    ours, theirs = (cli("crf_test", "-v2", "-m", tmp_path / name, files / "data").output for name in ("m", "m.txt"))
    assert_same_output(ours, theirs)


@pytest.mark.parametrize("name", ["model", "model.txt", "model.bin"])
def test_every_form_of_model_gives_the_exact_n_best(cli, files, name):
    sequence = [["a/b", "x"], ["c", "a"], ["新", "b"]]
    expected = TextModel(files / "model.txt").probabilities(sequence)
    ranked = sorted(expected, key=expected.get, reverse=True)
    text = ""
    for rank, path in enumerate(ranked):
        text += f"# {rank} {expected[path]:.6f}\n"
        for at, row in enumerate(sequence):
            marginals = {each: sum(p for other, p in expected.items() if other[at] == each) for each in "PQR"}
            text += "\t".join([*row, *(f"{each}/{marginals[each]:.6f}" for each in (path[at], *"PQR"))]) + "\n"
        text += "\n"
    assert_same_output(cli("crf_test", "-m", files / name, "-n", 99, "-v2", stdin="a/b x\nc a\n新 b").output, text)
    tagger = pickle.loads(pickle.dumps(nerlib.load(files / name)))
    assert ["".join(path.labels) for path in tagger.decode(sequence).nbest(99)] == ranked


def test_output_is_the_same_in_pieces_from_several_files_and_to_a_file(cli, files, tmp_path, monkeypatch):
    whole = cli("crf_test", "-m", files / "model", "-v1", files / "data").output
    monkeypatch.setattr(label, "_PIECE_BYTES", 5000)
    cli("crf_test", "-m", files / "model", "-v1", "-o", tmp_path / "out", files / "data", files / "data")
    assert (tmp_path / "out").read_text() == whole * 2
    assert cli("crf_test", "-m", files / "model", stdin="\n").output == ""
    refusal(cli("crf_test", "-m", files / "model", "-o", tmp_path / "half", files / "data", tmp_path / "missing"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_models_made_elsewhere_load(cli, files, tmp_path, to_binary):
    text = (files / "model.txt").read_text()
    header, labels, templates, dictionary, weights = text.split("\n\n")
    padded = [block.replace("\n", "\r\n") + "\r" for block in (templates, dictionary)]
    variants = {
        "windows": ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        "crlf-template": to_binary("\n\n".join([header, labels, *padded, weights]).encode()),
        "trailing-spaces": re.sub("(?<=.)\n", " \n", text).encode(),
        "gbk-text": text.encode("gbk"),
        "gbk-binary": to_binary(text.encode("gbk")),
    }
    expected = cli("crf_test", "-v1", "-m", files / "model", files / "data").output
    for name, content in variants.items():
        encoding = "gbk" if "gbk" in name else "utf-8"
        (tmp_path / name).write_bytes(content)
        data = (files / "data").read_text().encode(encoding)
        assert_same_output(
            cli("crf_test", "-v1", "-m", tmp_path / name, "--encoding", encoding, stdin=data).output, expected
        )


def test_the_cost_factor_scales_the_weights(files, tmp_path):
    (tmp_path / "flat").write_text((files / "model.txt").read_text().replace("cost-factor: 1", "cost-factor: 0"))
    assert nerlib.load(tmp_path / "flat").decode([["a", "x"], ["b", "x"]]).best().probability == pytest.approx(1 / 9)


def test_pins(cli, files):
    expected = TextModel(files / "model.txt").probabilities([["a", "x"], ["b", "x"]])
    best = max((path for path in expected if path[0] == "R"), key=expected.get)
    output = cli("crf_test", "-m", files / "model", "--pinned", stdin="a x R\nb x ?\n").output
    assert output == f"a\tx\tR\tR\nb\tx\t?\t{best[1]}\n\n"
    assert "line 2: cannot pin 'Z'" in refusal(cli("crf_test", "-m", files / "model", "--pinned", stdin="a x R\nb x Z"))
    assert "reads 2 columns" in refusal(cli("crf_test", "-m", files / "model", "--pinned", stdin="a R\n"))


def test_a_model_of_text_labels_rows_of_characters(cli):
    output = cli("crf_test", "-m", DEFAULT_MODEL, "--pinned", stdin="去 O\n華 B-ORG\n为 ?\n").output
    assert output.split()[2::3] == ["O", "B-ORG", "E-ORG"]
    assert "line 3: no labelling" in refusal(cli("crf_test", "-m", DEFAULT_MODEL, "--pinned", stdin="去 ?\n\n华 B-ORG"))
    assert "one character a row" in refusal(cli("crf_test", "-m", DEFAULT_MODEL, stdin="去\n华为\n"))
    assert "a column for the pins" in refusal(cli("crf_test", "-m", DEFAULT_MODEL, "--pinned", stdin="O\n"))


def test_a_model_of_one_column_of_characters_tags_text(cli, files, tmp_path):
    (tmp_path / "template").write_text("U0:%x[0,0]\nU1:%x[-1,0]%x[0,0]\nB\n")
    (tmp_path / "data").write_text("去 O\n北 B-LOC\n京 I-LOC\n\n北 B-LOC\n京 I-LOC\n好 O\n")
    cli("crf_learn", "-t", "-c", 9, tmp_path / "template", tmp_path / "data", tmp_path / "m")
    for name in ("m", "m.txt"):
        assert nerlib.load(tmp_path / name).tag("好去北京") == [(2, 4, "LOC", "北京")]
        assert json.loads(cli("eval", tmp_path / "data", "--model", tmp_path / name, "--json").stdout)["f1"] == 1
    (tmp_path / "data").write_text("to O\nParis B-LOC\n")
    cli("crf_learn", tmp_path / "template", tmp_path / "data", tmp_path / "m")
    with pytest.raises(NerlibError, match="not single characters"):
        nerlib.load(tmp_path / "m").tag("to Paris")
    with pytest.raises(NerlibError, match="column 0, 1"):
        nerlib.load(files / "model").decode("ab")


def test_named_columns_are_read_from_the_file_and_exported_as_numbers(cli, files, tmp_path):
    named = (files / "template").read_text().replace(",0]", ",char]").replace(",1]", ",pos]")
    (tmp_path / "template").write_text(f"columns: char pos\n{named}")
    cli("crf_learn", "-t", tmp_path / "template", files / "data", tmp_path / "m")
    assert (tmp_path / "m.txt").read_text() == (files / "model.txt").read_text()


@pytest.mark.parametrize(
    ("options", "template", "data", "message"),
    [
        ("-a MIRA", "U:%x[0,0]", "a O", "no -a MIRA; use CRF-L2"),
        ("-H 5", "U:%x[0,0]", "a O", "no -H (--shrinking-size)"),
        ("-C", "U:%x[0,0]", "a O", "reads a text model as it is"),
        ("-t", "U:%x[0,lower]", "a O", "cannot compute column lower"),
        ("-f 9", "U:%x[0,0]\nB", "a O\nb O", "lower -f"),
        ("", "U0:%x[0,1]", "a O", "column 1, which is the label"),
        ("", "U0:%x[0,5]", "a O", "column 5"),
        ("", "U0:%x[0,0]", "", "no rows"),
        ("", "U0:%x[0,0]", "a\nb", "one column"),
        ("", "U0:%x[0,0]", "北 ns B-LOC\n京 I-LOC", "line 2: 2 columns, but line 1 has 3"),
        pytest.param("", "U0:%x[0,0]", "".join(f"a {n}\n" for n in range(2001)), "2,001 labels", id="labels"),
        pytest.param(
            "", "B01:%x[0,0]", "".join(f"{n} {n % 100}\n" for n in range(900_000)), "needs about", id="memory"
        ),
    ],
)
def test_refusals_leave_no_model(cli, tmp_path, options, template, data, message):
    (tmp_path / "template").write_text(template)
    (tmp_path / "data").write_text(data)
    result = cli("crf_learn", *options.split(), tmp_path / "template", tmp_path / "data", tmp_path / "model")
    assert message in refusal(result)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "template"]


def test_other_refusals(cli, files):
    assert "overwrite" in refusal(cli("crf_learn", files / "template", files / "data", files / "data"))
    assert "overwrite" in refusal(cli("crf_test", "-m", files / "model", "-o", files / "model", files / "data"))
    assert "no -c (--cost-factor)" in refusal(cli("crf_test", "-m", files / "model", "-c", 2))
    assert "reads 2 columns, but there are 1" in refusal(cli("crf_test", "-m", files / "model", stdin="a\n"))
    assert "1 to 10,000" in refusal(cli("crf_test", "-m", files / "model", "-n", 10**9, stdin="a b\n"))


@pytest.mark.parametrize(
    ("template", "options", "count", "objective"),
    [
        ("news", "", 90_447, 238.34925),
        ("news", "-f 2 -c 4", 30_982, 111.52806),
        ("news", "-a CRF-L1", 90_447, 582.37056),
        ("small", "", 16_261, 331.18287),
        ("small", "-f 2 -c 4", 12_845, 150.12554),
        ("small", "-a CRF-L1", 16_261, 564.42605),
    ],
)
def test_reaches_what_crfpp_does(cli, shared, tmp_path, template, options, count, objective):
    inputs = shared / "crfpp" / f"{template}.template", shared / "crfpp" / "train.data"
    output = cli("crf_learn", "-e", 1e-7, *options.split(), *inputs, tmp_path / "model").output
    assert last("features:", output) == count
    assert last("obj=", output) == pytest.approx(objective, rel=1e-4)


@pytest.mark.parametrize("model", ["small.model", "small.model.txt"])
@pytest.mark.parametrize("option", ["v0", "v1", "v2", "n3"])
def test_prints_what_crfpp_does(cli, shared, model, option):
    folder = shared / "crfpp"
    output = cli("crf_test", "-m", folder / model, f"-{option}", folder / "test.data").output
    assert_same_output(output, (folder / f"test.{option}.out").read_text())
