"""The tagger: a model, the numeric grammar and a gazetteer, from texts to entities."""

import os
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.pinned import Pinned, pin
from nerlib.crf.viterbi import best_paths
from nerlib.dataset import Dataset
from nerlib.entities.overlaps import combine
from nerlib.errors import NerlibError
from nerlib.formats.model_file import read_model
from nerlib.fused import CompiledTagger, tag_short
from nerlib.model import Model
from nerlib.models import DEFAULT_MODEL
from nerlib.recogniser import Recognised, Recogniser, find_names, place_in_text
from nerlib.schema import ENTITY, SCORED_ENTITY, TOKEN, annotation_schema
from nerlib.segment.dictionary import UserWord
from nerlib.segment.segmenter import Segmenter
from nerlib.sources import Sources
from nerlib.text.chunks import CHUNK_CHARACTERS
from nerlib.text.codepoints import Strings, Texts, decode_batch, decode_one, to_utf32
from nerlib.text.fold import fold, fold_table
from nerlib.text.markup import find_markup
from nerlib.text.sentences import sentence_bounds
from nerlib.text.spans import Spans, spans_to_arrow
from nerlib.text.wrapping import unwrap

if TYPE_CHECKING:
    from nerlib.decoding import Decoder

FilePath = str | os.PathLike[str]


class Entity(NamedTuple):
    """`text` is the tagged text's `[start:end]`, counted in code points."""

    start: int
    end: int
    type: str
    text: str


class Prediction(NamedTuple):
    entities: Spans
    types: tuple[str, ...]
    tags: pa.Array | None  # the label of each row of a column file, if the model labels rows


class Prepared(NamedTuple):
    """Texts as a model reads them."""

    texts: Texts  # folded, and without the line breaks of hard wrapping
    kept: np.ndarray | None  # where each character was, unless all are there
    markup: Spans
    sentence_bounds: np.ndarray


class _Found(NamedTuple):
    entities: Spans
    scores: np.ndarray | None
    confidences: np.ndarray | None  # of each text
    recognised: Recognised | None  # if its words are those of the text as it is


def load(
    path: FilePath | None = None,
    *,
    types: Sequence[str] | None = None,
    user_dict: FilePath | None = None,
    gazetteer: FilePath | None = None,
    match_anywhere: bool = False,
) -> "Tagger":
    """A tagger for a model file, by default the built-in one.

    Args:
        types: the entity types to give. By default, the model's and the gazetteer's.
        user_dict: a jieba user dictionary, for segmentation.
        gazetteer: a file of names and their types, which win over the model.
        match_anywhere: whether those names may also start or end inside a word.
    """
    words, names = [], None
    if user_dict is not None:
        from nerlib.formats.user_dict import read_user_dict

        words = read_user_dict(os.fspath(user_dict))
    if gazetteer is not None:
        from nerlib.formats.gazetteer_file import read_gazetteer

        names = read_gazetteer(os.fspath(gazetteer))
    source = "the built-in model" if path is None else str(path)
    return Tagger(
        read_model(DEFAULT_MODEL if path is None else path),
        source=source,
        types=types,
        user_words=words,
        names=names,
        match_anywhere=match_anywhere,
    )


class Tagger:
    """Finds entities in text. It is thread-safe and picklable; `nerlib.load` makes one."""

    def __init__(
        self,
        model: Model,
        *,
        source: str = "the model",
        types: Sequence[str] | None = None,
        user_words: Sequence[UserWord] = (),
        names: tuple[pa.Array, pa.Array] | None = None,
        match_anywhere: bool = False,
    ) -> None:
        self.model = model
        self._options: dict[str, Any] = {
            "source": source,
            "types": types,
            "user_words": user_words,
            "names": names,
            "match_anywhere": match_anywhere,
        }
        self._fold = fold_table(model.fold)
        self.segmenter = Segmenter(fold_words([*model.user_words, *user_words], self._fold))

        self._sources = Sources(model, source, types, names, match_anywhere, self.fold)
        self._names, self.types = self._sources.names, self._sources.types
        self._name_array = pa.array(self._names, pa.string())
        if model.network.kind == "neural":
            _ = self.recogniser  # Now, rather than on every thread that first needs it.

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Tagger, **self._options), (self.model,)

    def __repr__(self) -> str:
        return f"<Tagger of {', '.join(self.types)}>"

    def tag(self, text: str) -> list[Entity]:
        utf32, names = to_utf32(text), self._names
        rows = tag_short(self._compiled, utf32) if len(text) <= CHUNK_CHARACTERS and self._compiled else None
        if rows is None:
            rows = np.column_stack(self._find(decode_one(text)).entities)
        return [Entity(start, end, names[kind], text[start:end]) for start, end, kind in rows.tolist()]

    def tag_batch(self, texts: Strings) -> pa.ListArray:
        """Each text's entities as a list of `struct<start, end, type, text>`; None gives null. It uses one thread."""
        return self.annotate(texts)["entities"]

    def annotate(self, texts: Strings, *, tokens: bool = False, scores: bool = False) -> pa.RecordBatch:
        """The column `entities`; with `tokens`, that column too; with `scores`, each entity's and `confidence`."""
        batch, nulls = decode_batch(texts)
        found = self._find(batch, scores=scores, tokens=tokens)
        starts, ends, types = found.entities
        fields = {"type": self._name_array.take(types)} | ({"score": pa.array(found.scores)} if scores else {})
        columns = [spans_to_arrow(batch, starts, ends, SCORED_ENTITY if scores else ENTITY, fields, nulls)]
        if tokens:
            word_starts, pos = found.recognised[-2:] if found.recognised else self._words(batch)
            fields = {"pos": pa.array(self.segmenter.pos_names).take(pos)}
            columns.append(
                spans_to_arrow(
                    batch, word_starts, np.append(word_starts[1:], len(batch.codes))[: len(pos)], TOKEN, fields, nulls
                )
            )
        if scores:
            columns.append(pa.array(found.confidences, mask=nulls and nulls.to_numpy(zero_copy_only=False)))
        return pa.RecordBatch.from_arrays(columns, schema=annotation_schema(tokens=tokens, scores=scores))

    def decode(self, sequence: str | Sequence[Sequence[str]]) -> "Decoder":
        """The n best labellings, marginals and pins of one sentence, or of one sequence's rows of columns."""
        from nerlib.decoding import decode

        return decode(self, sequence)

    def predict(self, dataset: Dataset) -> Prediction:
        """What `nerlib.evaluate` scores. A model that was trained on a column file's rows reads those."""
        folded = self.fold(dataset.texts)
        scored = self.model.network.score_rows(dataset, folded.codes, self.model.mask(np.float32))
        if scored is None and not self.model.scheme.plain:
            from nerlib.entities.scoring import select_types

            return Prediction(
                select_types(self._find(dataset.texts).entities, self._names, self.types), self.types, None
            )
        scored = scored or self.recogniser.score(folded)
        path, _ = best_paths(scored.lattice)
        tags = None
        if rows := dataset.rows:
            positions = (
                rows.starts if scored.places is None else np.searchsorted(scored.places[0][1:], rows.starts, "right")
            )
            tags = pa.array(self.model.labels).take(path[positions])
        return Prediction(place_in_text(find_names(self.model, scored, path), scored), self.model.scheme.types, tags)

    @cached_property
    def recogniser(self) -> Recogniser:
        """Made on first use, since a model that needs a column file's columns has none."""
        return Recogniser(self.model, self.segmenter, self._options["source"])

    @cached_property
    def _compiled(self) -> Pinned[CompiledTagger] | None:
        if not self.types or self.recogniser.compiled is None:
            return None
        return pin(CompiledTagger(self._fold, self.recogniser.compiled, self._sources.rules))

    def fold(self, texts: Texts) -> Texts:
        return Texts(fold(texts.codes, self._fold), texts.bounds)

    def prepare(self, original: Texts) -> Prepared:
        texts = self.fold(original)
        texts, kept = unwrap(texts, self.segmenter) or (texts, None)
        markup = find_markup(texts)
        return Prepared(texts, kept, markup, sentence_bounds(texts, markup))

    def _find(self, original: Texts, *, scores: bool = False, tokens: bool = False) -> _Found:
        if not self.types:
            raise NerlibError(
                f"{self._options['source']}: its labels mark no entities; use `nerlib crf_test` to label rows"
            )
        texts, kept, markup, sentences = self.prepare(original)
        recognised = self.recogniser.recognise(
            texts, sentences, scores=scores, words=tokens or self._sources.needs_words
        )

        found = combine(self._sources.rules, texts, recognised.names, markup, recognised.word_starts)

        entity_scores = confidences = None
        if scores:
            entity_scores = np.ones(len(found.starts), np.float32)
            modelled = found.types < len(self.model.scheme.types)
            entity_scores[modelled] = recognised.scores[np.searchsorted(recognised.names.ends, found.ends[modelled])]
            confidences = np.ones(len(texts.bounds) - 1, np.float32)
            np.minimum.at(
                confidences, np.searchsorted(texts.bounds, sentences[:-1], "right") - 1, recognised.confidences
            )
        if kept is not None:
            found = Spans(kept[found.starts], kept[found.ends - 1] + 1, found.types)
        return _Found(found, entity_scores, confidences, recognised if kept is None else None)

    def _words(self, original: Texts) -> tuple[np.ndarray, np.ndarray]:
        words = self.segmenter.segment(self.fold(original))
        return words.bounds[:-1], words.pos


def fold_words(words: Sequence[UserWord], table: np.ndarray) -> list[UserWord]:
    """A user dictionary for folded text."""
    changes = (
        {code: int(table[code]) for code in np.flatnonzero(table != np.arange(len(table))).tolist()} if words else {}
    )
    return [(word.translate(changes), frequency, pos) for word, frequency, pos in words]
