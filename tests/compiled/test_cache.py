import os
import subprocess
import sys
import tempfile

import pytest

from nerlib.compiled import cache

PROGRAM = "import numpy as np; from nerlib.text.ranges import ranges; print(ranges(np.array([1]), np.array([3])))"


def start(cache_folder):
    environment = os.environ | {"NERLIB_CACHE": str(cache_folder)}
    return subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, stdout=-1, stderr=-1, text=True)


def test_two_cold_starts_at_once_say_that_they_compile_and_leave_a_cache(tmp_path):
    cold = [child.communicate() for child in [start(tmp_path / "cache"), start(tmp_path / "cache")]]
    assert [output for output, _ in cold] == ["[1 2]\n"] * 2
    assert any("Compiling" in errors for _, errors in cold)
    assert start(tmp_path / "cache").communicate() == ("[1 2]\n", "")


@pytest.fixture
def blocked(tmp_path, monkeypatch):
    """A cache folder that cannot be made, even by root."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("NERLIB_CACHE", str(tmp_path / "file/cache"))
    return tmp_path / "file/cache"


def test_a_read_only_cache_gives_way_to_a_private_one_that_lasts(blocked, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = cache.cache_folder.__wrapped__()
    assert folder.parent == tmp_path
    assert folder.stat().st_mode & 0o777 == 0o700
    assert cache.cache_folder.__wrapped__() == folder


@pytest.mark.parametrize("planted", ["open to others", "a link"])
def test_a_folder_that_another_could_have_written_to_is_not_used(blocked, tmp_path, monkeypatch, planted):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    lasting = cache.cache_folder.__wrapped__()
    if planted == "a link":
        lasting.symlink_to(lasting.rename(tmp_path / "elsewhere"))
    else:
        lasting.chmod(0o777)
    assert cache.cache_folder.__wrapped__() != lasting


def test_the_cache_opens_after_a_class_of_pinned_tables_has_gone(tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.py").write_text(
            "from collections import namedtuple; Tables = namedtuple('Tables', 'size')"
        )
        program = f"from {name} import Tables; from nerlib.compiled.pinned import pin; pin(Tables(1))"
        environment = os.environ | {"NERLIB_CACHE": str(tmp_path / "cache")}
        subprocess.run([sys.executable, "-B", "-c", program], env=environment, cwd=tmp_path, check=True)
        (tmp_path / f"{name}.py").unlink()


def test_kernels_run_with_nowhere_to_write(blocked):
    program = f"import tempfile; tempfile.tempdir = {str(blocked)!r}; {PROGRAM}"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[1 2]\n"
