import errno
import gzip

import pytest

from nerlib.errors import NerlibError
from pipeline import files


def test_a_file_appears_whole_and_is_stored_as_written(tmp_path):
    path = tmp_path / "new" / "a.gz"
    with files.write_atomically(str(path)) as file:
        file.write(gzip.compress(b"text"))
        assert not path.exists()
    assert gzip.decompress(files.read_bytes(str(path))) == b"text"
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(OSError, match="No space") as caught, files.write_atomically(str(path)) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert caught.value.filename == str(path)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folders_name_is_not_a_pattern(tmp_path):
    for name in ("[a]*/2.txt", "[a]*/1.txt", "[a]*/below/3.txt", "a/4.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = files.list_files(str(tmp_path / "[a]*"), "*.txt")
    assert [file.path for file in found] == [str(tmp_path / "[a]*" / name) for name in ("1.txt", "2.txt")]


def test_an_unknown_scheme_gets_one_line():
    with pytest.raises(NerlibError, match=r"^nowhere://a/b: no file system"):
        files.read_bytes("nowhere://a/b")
