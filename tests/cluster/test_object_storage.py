import pytest

from nerlib.errors import NerlibError
from pipeline import files
from pipeline.runners import Runner


def test_a_failed_upload_leaves_nothing(bucket):
    Runner(beam_arguments=bucket.options)
    path = f"{bucket.url}/[a]/b.gz"
    with files.write_atomically(path) as file:
        file.write(b"whole")
    with pytest.raises(KeyboardInterrupt), files.write_atomically(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.path for file in files.list_files(f"{bucket.url}/[a]")] == [path]
    with files.local_copy(path) as copy:
        assert copy.read_bytes() == b"whole"


@pytest.mark.parametrize("path", ["{}/missing", "s3://no-such-bucket/a"])
def test_errors_are_one_line_with_the_path(bucket, path):
    Runner(beam_arguments=bucket.options)
    path = path.format(bucket.url)
    with pytest.raises(NerlibError, match=f"^{path}: [^\n]+$"):
        files.read_bytes(path)
