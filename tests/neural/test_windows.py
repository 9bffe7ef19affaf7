import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nerlib.neural.windows import cut_windows, group_by_length

LENGTHS = st.lists(st.integers(0, 200), max_size=8).map(lambda lengths: np.array(lengths, np.int64))


@given(LENGTHS, st.integers(1, 70))
def test_windows_keep_every_position_once_with_context_from_its_own_sentence(lengths, size):
    bounds = np.cumsum([0, *lengths])
    kept = []
    for start, end, kept_start, kept_end in zip(*cut_windows(bounds, size), strict=True):
        sentence = np.searchsorted(bounds, start, "right") - 1
        first, last = bounds[sentence : sentence + 2]
        assert end - start == min(size, last - first)
        assert first <= start <= max(first, kept_start - size // 6)
        assert last >= end >= min(last, kept_end + size // 6)
        kept += range(kept_start, kept_end)
    assert kept == list(range(bounds[-1]))


@given(LENGTHS, st.integers(1, 400))
def test_groups_hold_everything_once_and_fit(lengths, positions):
    groups = group_by_length(lengths, positions)
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    assert all(len(group) == 1 or len(group) * lengths[group].max() <= positions for group in groups)
