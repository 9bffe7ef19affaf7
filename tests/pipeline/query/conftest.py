import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nerlib.schema import ENTITY

_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "source": pa.string(),
        "offset": pa.int64(),
        "text": pa.string(),
        "entities": pa.list_(ENTITY),
        # Fields of the input, with names that the views and the report also use.
        **dict.fromkeys(["type", "start", "skipped", "mentions", "documents"], pa.string()),
    }
)


@pytest.fixture
def make_output(tmp_path):
    """Write a job's output, a part a document. Each is a list of pieces: plain text, or an entity's (text, type)."""

    def make(*documents, name="out", finished=True):
        folder = tmp_path / name
        folder.mkdir()
        for number, pieces in enumerate(documents):
            text, entities = "", []
            for piece in pieces:
                words, kind = (piece, None) if isinstance(piece, str) else piece
                if kind:
                    entities.append({"start": len(text), "end": len(text + words), "type": kind, "text": words})
                text += words
            row = {"id": f"d{number}", "source": "<a>.txt", "offset": number, "text": text, "entities": entities}
            pq.write_table(pa.Table.from_pylist([row], _SCHEMA), folder / f"part-{number:05}.parquet")
        if finished:
            (folder / "_SUCCESS").touch()
        return folder

    return make


@pytest.fixture
def documents():
    return [
        ["😀", ("李明", "PER"), "在", ("北京", "LOC")],
        [("上海", "LOC"), "和", ("北京", "LOC")],
        ["没有"],
    ]
