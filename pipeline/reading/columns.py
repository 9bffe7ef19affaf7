"""Which of the input's own fields get columns in the output, and of what types."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pyarrow as pa

from nerlib.errors import NerlibError
from nerlib.schema import annotation_schema
from pipeline.reading.chunks import Chunk
from pipeline.reading.documents import document_schema
from pipeline.reading.layout import ReadOptions, no_such_field
from pipeline.reading.parsing import Fields, parse

_MOST_COLUMNS = 500
_OWN_COLUMNS = document_schema(pa.schema([])).names + annotation_schema(tokens=True, scores=True).names
_LISTED_DEPTH, _LISTED_NAMES = 3, 50  # of the nested fields that an error offers

_Types = dict[str, Counter[pa.DataType]]  # how often each field has each type


def infer_schema(sample: list[Chunk], options: ReadOptions) -> pa.Schema:
    """The fields that get columns, each with its commonest type. Refuses options that name what no record has."""
    types = _survey(sample, options)
    common = set(sorted(types, key=lambda name: -types[name].total())[:_MOST_COLUMNS])
    columns: dict[str, pa.Field] = {}  # by the name in lower case, as SQL does not tell cases apart
    for name in options.keep if options.keep is not None else [name for name in types if name in common]:
        if name and name not in (options.text_field, options.id_field) and name.lower() not in _OWN_COLUMNS:
            columns.setdefault(name.lower(), pa.field(name, _commonest(types[name])))
    return pa.schema(columns.values())


def _survey(sample: list[Chunk], options: ReadOptions) -> _Types:
    types: _Types = defaultdict(Counter)
    paths: dict[str, None] = {}  # to offer if the text or the id is never found
    source, has_text, has_id = None, False, not options.id_field
    for chunk in sample:
        if chunk.layout.is_plain_text or not len(chunk.offsets):
            continue
        _, fields, texts, _ = parse([chunk], options)
        source = source or (chunk.path if fields.names else None)
        has_text |= texts.null_count < len(texts)
        has_id = has_id or fields.text(options.id_field or "", numbers=True).null_count < len(texts)
        for (name, kind), count in fields.types().items():
            types[name][kind] += count
        if not (has_text and has_id):
            paths |= dict.fromkeys(_paths(fields, _LISTED_DEPTH))
    if source and not has_text:
        if options.text_field in paths:
            raise NerlibError(f"{source}: its field {options.text_field!r} holds no strings; choose with --text-field")
        raise no_such_field(source, options.text_field, paths, "--text-field")
    if source := source or next((chunk.path for chunk in sample if chunk.layout.is_plain_text), None):
        if options.id_field and not has_id:
            raise no_such_field(source, options.id_field, paths, "--id-field")
        if absent := sorted(set(options.keep or ()) - set(types)):
            raise no_such_field(source, absent[0], types, "--keep")
    return types


def _paths(fields: Fields, depth: int) -> Iterator[str]:
    """The names of the fields, and dotted paths in place of those that have fields of their own."""
    for name in fields.names[:_LISTED_NAMES]:
        inner = [f"{name}.{path}" for path in _paths(fields.inside(name), depth - 1)] if depth else []
        yield from inner or [name]


def _commonest(counts: Counter[pa.DataType]) -> pa.DataType:
    """Nulls fit any type, and integers count towards floats if there are any."""
    counts.pop(pa.null(), 0)
    if counts[pa.float64()]:
        counts[pa.float64()] += counts.pop(pa.int64(), 0)
    return counts.most_common(1)[0][0] if counts else pa.string()
