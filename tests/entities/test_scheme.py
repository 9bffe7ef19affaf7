import itertools

import numpy as np
import pytest

from nerlib.entities.scheme import Scheme
from nerlib.text.spans import Spans


def spell(tags, *, labels=(), strict=True, bounds=None, **options):
    tags = tags.split()
    scheme = Scheme(sorted({*tags, *labels}), **options)
    path = np.array([scheme.labels.index(tag) for tag in tags], np.int32)
    spans = scheme.spans(path, np.array(bounds or [0, len(tags)]), strict)
    return [(start, end, scheme.types[kind]) for start, end, kind in zip(*spans, strict=True)]


@pytest.mark.parametrize(
    "tags",
    [
        "B-X I-X I-X B-X O",
        "B-X I-X E-X S-X O",
        "B-X I-X L-X U-X O",
        "B-X M-X E-X S-X O",
        "B_X I_X I_X B_X 0",
        "X-B X-I X-I X-B O",
        "I-X I-X E-X E-X O",
    ],
)
def test_schemes_spell_the_same_spans(tags):
    assert spell(tags) == [(0, 3, "X"), (3, 4, "X")]


def test_iob1():
    assert spell("I-X I-X I-X B-X O", iob1=True) == [(0, 3, "X"), (3, 4, "X")]


def test_whole_type_names():
    assert Scheme(["O", "B-ORG-GOV", "B-PER.NAM", "I_A_B"]).types == ("ORG-GOV", "PER.NAM", "A_B")
    assert Scheme(list("BMES")).types == ("WORD",)


def test_ill_formed_runs():
    assert spell("I-X I-X", labels=["B-X"]) == []
    assert spell("I-X I-X", labels=["B-X"], strict=False) == [(0, 2, "X")]
    assert spell("B-X I-X O", labels=["E-X"]) == []
    assert spell("B-X I-X", bounds=[0, 1, 1, 2]) == [(0, 1, "X")]


def test_plain_labels_allow_everything_and_spell_nothing():
    scheme = Scheme(["NN", "B", "O"])
    assert scheme.plain and scheme.types == ()
    assert all(part.all() for part in scheme.mask())
    assert spell("NN B O") == []


@pytest.mark.parametrize("scheme", [Scheme.bioes("XY"), Scheme(["O", "B-X", "I-X", "B-Y", "I-Y"])])
def test_the_mask_allows_just_the_paths_with_no_stray_label(scheme):
    first, pairs, last = scheme.mask()
    for labels in itertools.product(range(len(scheme.labels)), repeat=3):
        path = np.array(labels, np.int32)
        spans = scheme.spans(path, np.array([0, 3]))
        allowed = first[path[0]] and pairs[path[:-1], path[1:]].all() and last[path[-1]]
        assert allowed == ((spans.ends - spans.starts).sum() == np.count_nonzero(path))


def test_path():
    scheme = Scheme.bioes("XY")
    path = scheme.path(Spans(np.array([0, 4]), np.array([3, 5]), np.array([1, 0], np.int32)), 6)
    assert [scheme.labels[label] for label in path] == ["B-Y", "I-Y", "E-Y", "O", "S-X", "O"]
