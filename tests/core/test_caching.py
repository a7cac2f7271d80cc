from derail.core.caching import per_object


def test_an_object_that_takes_the_address_of_another_gets_its_own_value():
    total = per_object(4)(sum)
    assert [total([n, 1]) for n in range(50)] == list(range(1, 51))


def test_a_value_is_kept_until_the_cache_is_full():
    seen, lists = [], [[0], [1], [2]]
    note = per_object(2)(seen.append)
    for at in (0, 0, 1, 0, 2, 0):
        note(lists[at])
    assert seen == [[0], [1], [2], [0]]
