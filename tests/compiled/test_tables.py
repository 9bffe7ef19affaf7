import numpy as np

from nerlib.compiled import tables


def test_builds_once_and_again_after_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "cache_folder", lambda: tmp_path)
    builds = []

    def build():
        builds.append(None)
        return [np.arange(size) for size in range(12)]

    def load():
        assert [len(array) for array in tables.cached_arrays("ranges", build)] == list(range(12))
        return len(builds)

    assert [load(), load()] == [1, 1]
    path = tmp_path / "ranges.npz"
    path.write_bytes(path.read_bytes()[:-30])
    assert [load(), load()] == [2, 2]
