import numpy as np
import pytest

from nerlib.crf.lattice import make_mask
from nerlib.features.characters import COLUMNS, character_frame
from nerlib.features.counting import count_features
from nerlib.features.lookup import Lookup, can_compile
from nerlib.features.templates import parse_templates, read_templates
from nerlib.features.weights import TemplateWeights
from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import decode, to_arrow

SEEN = [
    "李明在北京大学读书。",
    "好",
    "Red Hat中国于2024年发布了3.5版😀",
    "𠮷田\0在东京",
    "他们研究生命的起源",
    "".join(map(chr, range(0x4E00, 0x5400))),
]
UNSEEN = ["王芳在上海读研究生。", "a", "犇骉鑫淼\U0010ffff"]
EVERY_COLUMN = "\n".join(f"U{name}:%x[0,{name}]\nU{name}2:%x[-1,{name}]/%x[2,char]" for name in COLUMNS)
EVERY_COLUMN += "\ncues +3: 北京大学 的 不是词典里的词\ncues -4: 好 研究"
ODDITIES = "Ubias\nU:%x[-8,char]\nU:%x[8,char]\nUpair:%x[1,char]%x[-1,char]\nB"


def read(templates, texts, segmenter):
    sentences = decode(to_arrow(texts))
    words = segmenter.segment(sentences)
    return sentences, words, character_frame(templates.columns, sentences, words, segmenter, templates.cues)


@pytest.mark.parametrize(("labels", "dtype"), [(13, np.int8), (5, np.float32), (41, np.float32)])
@pytest.mark.parametrize("text", [read_templates("default").text, EVERY_COLUMN, ODDITIES, "B"], ids=range(4))
def test_the_fast_layout_gives_the_plain_lattice(text, labels, dtype):
    templates, segmenter, random = parse_templates(text, "test"), Segmenter(), np.random.default_rng(0)
    index = count_features(templates, read(templates, SEEN, segmenter)[2]).features
    index = index.select(random.random(len(index)) < 0.8)
    weights = TemplateWeights(index, random.integers(-127, 128, (index.row_count(labels), labels)).astype(dtype), 0.25)
    mask = make_mask(
        labels, np.float32, (np.arange(labels) != 1, random.random((labels, labels)) < 0.7, np.arange(labels) != 2)
    )
    other = Segmenter([("王芳", 100, "person"), ("读研究生", None, None)])
    sentences, words, frame = read(templates, SEEN + UNSEEN, other)

    assert can_compile(index)
    fast = Lookup(index, weights.table, weights.scale, mask, other)(sentences, words).lattice
    for got, expected in zip(fast, weights.score_frame(frame, mask).lattice, strict=True):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("count", [256, 300])
def test_sums_of_small_weights_never_overflow(count):
    templates = parse_templates("\n".join(f"U{number}:%x[0,char]" for number in range(count)), "test")
    sentences, words, frame = read(templates, ["好"], segmenter := Segmenter())
    index = count_features(templates, frame).features
    weights = np.tile(np.array([127, -128], np.int8), (index.row_count(2), 1))
    lattice = Lookup(index, weights, 1.0, make_mask(2, np.float32), segmenter)(sentences, words).lattice
    assert lattice.emissions[0, :2].tolist() == [127 * count, -128 * count]


def test_columns_of_a_sentence():
    templates = parse_templates(EVERY_COLUMN, "test")
    columns = read(templates, ["北京大学的B2", "好"], Segmenter())[2].columns
    values = {name: column.to_pylist() for name, column in columns.items()}
    assert "".join(values["plain"]) == "北京大学的b0好"
    assert "".join(values["position"]) == "BMMESBES"
    assert "".join(values["style"]) == "+++++++-"
    assert values["class"][4:7] == ["han", "upper", "digit"]
    assert values["word"] == ["北京大学"] * 4 + ["的", "", "", "好"]
    assert values["previous_pos"] == [""] * 4 + ["nt", "uj", "uj", ""]
    assert values["next_pos"] == ["uj"] * 4 + ["eng", "", "", ""]
    assert values["longest_from"][:3] == ["nt:4", "", "n:2"]
    assert values["word_last"][0] + values["word_first"][3] + values["word_length"][0] == "学北4"
