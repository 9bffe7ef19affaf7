import subprocess
import sys

import numpy as np
import pytest

from nerlib.compiled.cache import cache_folder
from nerlib.segment import jieba_data


@pytest.fixture(scope="module")
def tables():
    return jieba_data.load_tables()


def assert_loads(tables):
    for loaded, expected in zip(jieba_data.load_tables(), tables, strict=True):
        assert all(map(np.array_equal, loaded, expected))


def test_a_damaged_cache_is_rebuilt_and_then_used(tables, tmp_path, monkeypatch):
    name = f"jieba-{jieba_data.jieba_checksum()}-{jieba_data._VERSION}.npz"
    data = bytearray((cache_folder() / name).read_bytes())
    data[len(data) // 3] ^= 1
    (tmp_path / name).write_bytes(data)
    monkeypatch.setattr("nerlib.compiled.tables.cache_folder", lambda: tmp_path)
    assert_loads(tables)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    monkeypatch.delattr(jieba_data, "build_hmm")
    assert_loads(tables)


def test_nowhere_to_write(tables, tmp_path, monkeypatch):
    monkeypatch.setattr("nerlib.compiled.tables.cache_folder", lambda: tmp_path / "absent")
    assert_loads(tables)


def test_jieba_is_not_imported():
    code = "import sys, nerlib; assert nerlib.cut('北京')[0].pos == 'ns' and 'jieba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
