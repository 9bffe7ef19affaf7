"""The Arrow types of an annotated document."""

from functools import cache

import pyarrow as pa

_OFFSETS = [("start", pa.int32()), ("end", pa.int32())]

ENTITY = pa.struct([*_OFFSETS, ("type", pa.string()), ("text", pa.string())])
SCORED_ENTITY = pa.struct([*ENTITY, ("score", pa.float32())])
TOKEN = pa.struct([*_OFFSETS, ("text", pa.string()), ("pos", pa.string())])

NUMERIC_TYPES = ("DATE", "TIME", "MONEY", "PERCENT")


@cache
def annotation_schema(*, tokens: bool, scores: bool) -> pa.Schema:
    """The columns that `Tagger.annotate` gives."""
    fields = [("entities", pa.list_(SCORED_ENTITY if scores else ENTITY))]
    if tokens:
        fields.append(("tokens", pa.list_(TOKEN)))
    if scores:
        fields.append(("confidence", pa.float32()))
    return pa.schema(fields)
