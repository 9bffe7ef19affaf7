import os
import subprocess
import sys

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


def test_a_read_only_cache_gives_way_to_a_private_one(blocked):
    folder = cache.cache_folder.__wrapped__()
    assert folder != blocked
    assert folder.stat().st_mode & 0o777 == 0o700


def test_kernels_run_with_nowhere_to_write(blocked):
    program = f"import tempfile; tempfile.tempdir = {str(blocked)!r}; {PROGRAM}"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[1 2]\n"
