import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
import torch

from splicescape.runtime import threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    monkeypatch.setattr(threads, "available_cpus", lambda: 2)
    yield
    torch.set_num_threads(before)


def test_items_run_side_by_side_on_a_core_each_and_come_back_in_order():
    meeting = threading.Barrier(2, timeout=20)

    def work(number):
        meeting.wait()
        return number, torch.get_num_threads()

    assert list(threads.map_on_threads(work, range(20))) == [(number, 1) for number in range(20)]


def test_a_failure_reaches_the_caller_and_leaves_pytorch_as_it_was():
    with pytest.raises(ZeroDivisionError):
        list(threads.map_on_threads(lambda number: 1 / number, [2, 1, 0, 3]))
    with ThreadPoolExecutor(1) as later:
        assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (2, 2)


def test_items_are_read_only_a_little_ahead():
    items = count()
    assert list(islice(threads.map_on_threads(str, items), 3)) == ["0", "1", "2"]
    assert next(items) < 10
