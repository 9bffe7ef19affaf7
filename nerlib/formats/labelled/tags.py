"""Reading a column of tags as entities, whatever its scheme."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import UNKNOWN_TAG
from nerlib.entities.scheme import BEGIN, Scheme, parse_label
from nerlib.entities.scoring import matches


class Tags:
    """A column of tags as a path through a scheme. `?` and the odd mistyped tag are unknown, and read as `O`.

    Attributes:
        written: the different tags. `path` gives each row's, as an index into them.
        mistyped: for each of those, whether it is taken for a mistake.
        unknown: for each row, whether its tag is `?` or mistyped.
        spans: the entities, in rows, by conlleval's rule.
        ill_formed: those of them that lack their first or last tag.
    """

    def __init__(self, column: pa.Array, bounds: np.ndarray) -> None:
        encoded = pc.dictionary_encode(column)
        self.written: list[str] = encoded.dictionary.to_pylist()
        self.path = encoded.indices.to_numpy().copy()
        counts = np.bincount(self.path, minlength=len(self.written))
        parsed = [parse_label(tag) for tag in self.written]
        is_question = np.array([tag == UNKNOWN_TAG for tag in self.written])
        in_no_scheme = np.array([each is None for each in parsed]) & ~is_question
        has_type = np.array([bool(each and each[1]) for each in parsed])
        # If tags in no scheme outnumber those of entities, they are no mistakes but plain labels.
        self.mistyped = in_no_scheme & (counts[in_no_scheme].sum() < counts[has_type].sum())
        is_unknown = is_question | self.mistyped
        self.unknown = is_unknown[self.path]

        labels = ["O" if unknown else tag for tag, unknown in zip(self.written, is_unknown, strict=True)]
        scheme = Scheme(labels)
        self.spans = scheme.spans(self.path, bounds, strict=False)
        # In IOB1, `B` only parts two neighbouring entities.
        begun = self.spans.starts[scheme.roles[self.path[self.spans.starts]] == BEGIN]
        self.iob1 = len(begun) < len(self.spans.starts) and bool(np.isin(begun, self.spans.ends).all())
        self.scheme = Scheme(labels, iob1=self.iob1)
        self.ill_formed = self.spans.take(~matches(self.spans, self.scheme.spans(self.path, bounds)))
