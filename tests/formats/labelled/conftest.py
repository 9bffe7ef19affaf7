import pytest

from nerlib.entities.excerpts import excerpt
from nerlib.formats.labelled import read_labelled


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file whose name says nothing of its format."""

    def run(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(path, **options)

    return run


@pytest.fixture(scope="session")
def shown():
    """A dataset's texts, with entities written `[text TYPE]`."""

    def run(dataset):
        codes, bounds = dataset.texts
        return [excerpt(codes, *bounds[at : at + 2], dataset.entities, dataset.types) for at in range(len(dataset))]

    return run
