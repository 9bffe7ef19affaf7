import numpy as np
import pytest

from nerlib.features.keys import KeyTable, TupleTable


def first_come_numbers(items):
    numbers = {}
    return [numbers.setdefault(item, len(numbers)) for item in items]


def test_keys_are_numbered_in_order_of_arrival_as_the_table_grows():
    keys = np.random.default_rng(0).integers(0, 90_000, 200_000) * 2**45
    table = KeyTable()
    numbers = np.concatenate([table.add(part) for part in np.split(keys, [0, 1, 50_000])])
    assert numbers.tolist() == first_come_numbers(keys.tolist())
    assert table.size == len(set(keys.tolist()))
    assert table.find(keys).tolist() == numbers.tolist()
    assert set(table.find(keys + 1)) == {-1}


def test_an_empty_table_does_not_hold_zero():
    assert KeyTable().find(np.zeros(1, np.int64)).tolist() == [-1]


@pytest.mark.parametrize("radices", [[], [5], [4, 4, 4], [2**31 - 1] * 3, [2**16] * 9])
def test_tuples_stay_distinct_even_where_they_overflow_a_key(radices):
    random = np.random.default_rng(1)
    cells = [random.choice([0, 1, radix - 1], 3000).astype(np.int32) for radix in radices]
    tuples = list(zip(*cells, strict=True)) or [()] * 3000
    table = TupleTable(radices)
    numbers = table.add([each[:20] for each in cells], 20).tolist()
    assert numbers == first_come_numbers(tuples[:20])
    known = dict(zip(tuples, numbers, strict=False))
    assert table.find(cells, 3000).tolist() == [known.get(each, -1) for each in tuples]
