"""`TagEntities`, the tagger as a step in your own Beam pipeline."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, Optional

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.typehints import schemas
from apache_beam.typehints.row_type import RowTypeConstraint
from apache_beam.utils.windowed_value import WindowedValue

from nerlib.errors import NerlibError
from nerlib.schema import annotation_schema
from nerlib.segment.cut import Token
from nerlib.tagger import Entity
from pipeline.metrics import publish
from pipeline.tagger_spec import FilePath, TaggerSpec

_BATCH_CHARACTERS, _BATCH_ELEMENTS = 100_000, 2000
_REJECTS = "rejects"


class ScoredEntity(NamedTuple):
    start: int
    end: int
    type: str
    text: str
    score: float


class Rejected(NamedTuple):
    element: Any
    reason: str


class TagEntities(beam.PTransform):
    """Adds `entities` to each element, in batches, keeping its window and timestamp.

    A string becomes a dict with `text` and `entities`. A dict gives a dict, and a Beam row or named tuple a row, with
    its own fields too. Where the text is None, so is `entities`.

    Args:
        model, types, user_dict, gazetteer, match_anywhere: as for `nerlib.load`. Workers must be able to read the
            files, which may be on any Beam file system.
        text_field: where the text is in a dict or row. It may be a dotted path.
        tokens: add `tokens` too.
        scores: add each entity's `score`, and `confidence`.
    """

    def __init__(
        self,
        model: FilePath = None,
        *,
        text_field: str = "text",
        types: Sequence[str] | None = None,
        user_dict: FilePath = None,
        gazetteer: FilePath = None,
        match_anywhere: bool = False,
        tokens: bool = False,
        scores: bool = False,
    ) -> None:
        super().__init__()
        self._spec = TaggerSpec.of(model, types, user_dict, gazetteer, match_anywhere)
        self._text_field, self._wanted = text_field, {"tokens": tokens, "scores": scores}
        self._with_rejects = False

    def with_rejects(self) -> "TagEntities":
        """Gives a pair: the tagged elements, and a `Rejected` for each that would otherwise fail the pipeline."""
        transform = copy.copy(self)
        transform._with_rejects = True
        return transform

    def expand(self, elements: beam.PCollection) -> Any:
        is_global = isinstance(elements.windowing.windowfn, beam.window.GlobalWindows)
        tag = (_Tag if is_global else _TagInWindows)(self._spec, self._text_field, self._wanted, self._with_rejects)
        step = beam.ParDo(tag).with_output_types(self._output_type(elements.element_type))
        if not self._with_rejects:
            return elements | step
        tagged, rejects = elements | step.with_outputs(_REJECTS, main="tagged")
        rejects.element_type = Any
        return tagged, rejects

    def _output_type(self, element_type: Any) -> Any:
        """Rows that have a schema keep one, so that Beam's schema transforms and sinks can follow."""
        try:
            own = dict(schemas.named_fields_from_element_type(element_type))
        except (TypeError, ValueError):
            return Any
        entities = Sequence[ScoredEntity] if self._wanted["scores"] else Sequence[Entity]
        types = {"entities": entities, "tokens": Sequence[Token], "confidence": float}
        # Beam's schemas do not understand `X | None`.
        added = {name: Optional[types[name]] for name in annotation_schema(**self._wanted).names}  # noqa: UP045
        return RowTypeConstraint.from_fields(list((own | added).items()))


class _Tag(beam.DoFn):
    def __init__(self, spec: TaggerSpec, text_field: str, wanted: dict[str, bool], with_rejects: bool) -> None:
        self._spec, self._text_field, self._wanted, self._with_rejects = spec, text_field, wanted, with_rejects

    def setup(self) -> None:
        self._tagger = self._spec.load()

    def start_bundle(self) -> None:
        self._held: list[WindowedValue] = []
        self._texts: list[str | None] = []
        self._characters = 0

    def process(self, element: Any, windowed: Any = beam.DoFn.WindowedValueParam) -> Iterable[Any]:
        try:
            text = element if type(element) is str else _text_of(element, self._text_field)
        except NerlibError as error:
            return [self._reject(windowed, str(error))]
        self._held.append(windowed)
        self._texts.append(text)
        self._characters += len(text or "")
        if self._characters < _BATCH_CHARACTERS and len(self._held) < _BATCH_ELEMENTS:
            return ()
        return self.finish_bundle()

    def finish_bundle(self) -> Iterable[Any]:
        held, texts = self._held, self._texts
        self.start_bundle()
        return self._tag(held, texts) if held else ()

    def _tag(self, held: list[WindowedValue], texts: list[str | None]) -> Iterable[Any]:
        try:
            strings = pa.array(texts, pa.large_string())
        except UnicodeEncodeError as error:
            if len(held) == 1:
                return [self._reject(held[0], f"the text has a lone surrogate at offset {error.start}")]
            half = len(held) // 2
            return chain(self._tag(held[:half], texts[:half]), self._tag(held[half:], texts[half:]))
        found = self._tagger.annotate(strings, **self._wanted)
        publish(len(texts), pc.sum(pc.utf8_length(strings)).as_py() or 0, len(found["entities"].values), 0)
        return _annotated(held, found)

    def _reject(self, windowed: WindowedValue, reason: str) -> beam.pvalue.TaggedOutput:
        if not self._with_rejects:
            raise NerlibError(f"TagEntities: {reason}; use .with_rejects() to set such elements aside")
        publish(0, 0, 0, 1)
        return beam.pvalue.TaggedOutput(_REJECTS, windowed.with_value(Rejected(windowed.value, reason)))


class _TagInWindows(_Tag):
    """Asking for the window, which is slower, makes Beam pass an element once for each window that it is in.

    Otherwise Beam would multiply the windows of all that is emitted by those of the element in hand.
    """

    def process(
        self, element: Any, windowed: Any = beam.DoFn.WindowedValueParam, window: Any = beam.DoFn.WindowParam
    ) -> Iterable[Any]:
        return super().process(element, windowed)


def _fields_of(element: Any) -> Mapping[str, Any]:
    if isinstance(element, dict | Mapping):
        return element
    if hasattr(element, "_asdict"):
        return element._asdict()
    raise NerlibError(f"expected a string, a dict or a row but got {type(element).__name__}")


def _text_of(element: Any, path: str) -> str | None:
    if element is None or isinstance(element, str):
        return element
    fields = _fields_of(element)
    if path in fields:
        if fields[path] is None or isinstance(fields[path], str):
            return fields[path]
        raise NerlibError(f"the field {path!r} holds {type(fields[path]).__name__}, not a string")
    parent, _, rest = path.partition(".")
    if rest and parent in fields and not isinstance(fields[parent], str):
        return _text_of(fields[parent], rest)
    raise NerlibError(f"an element has no field {path!r}, only {', '.join(map(repr, fields))}; set text_field")


def _annotated(held: list[WindowedValue], found: pa.RecordBatch) -> Iterator[WindowedValue]:
    """One at a time: a whole batch of live dicts would set off Python's garbage collector again and again."""
    entities, *columns = map(_to_python, found.columns)
    others = list(zip(found.schema.names[1:], columns, strict=True))
    for windowed, own in zip(held, entities, strict=True):
        element = windowed.value
        is_text = element is None or isinstance(element, str)
        fields = {"text": element, "entities": own} if is_text else {**_fields_of(element), "entities": own}
        for name, column in others:
            fields[name] = next(column)
        if is_text or isinstance(element, dict | Mapping):
            yield windowed.with_value(fields)
            continue
        for name in found.schema.names:
            if isinstance(fields[name], list):
                kind = Token if name == "tokens" else ScoredEntity if "confidence" in found.schema.names else Entity
                fields[name] = [kind(**span) for span in fields[name]]
        yield windowed.with_value(beam.Row(**fields))


def _to_python(column: pa.Array) -> Iterator[Any]:
    """As `to_pylist`, but field by field, which is several times as fast on lists of structs."""
    if not pa.types.is_list(column.type) or column.null_count:
        return iter(column.to_pylist())
    names = [field.name for field in column.type.value_type]
    values = [array.to_numpy(zero_copy_only=False).tolist() for array in column.values.flatten()]
    spans = map(dict, map(zip, repeat(names), zip(*values, strict=True)))
    return map(list, map(islice, repeat(spans), column.value_lengths().to_numpy().tolist()))
