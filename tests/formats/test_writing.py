import errno

import pytest

from nerlib.formats.writing import write_whole


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(OSError, match="No space") as raised, write_whole(tmp_path / "a") as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert raised.value.filename == str(tmp_path / "a")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
