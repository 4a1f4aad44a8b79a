"""Runs work on this process's cores, where Ray's start-up would not be repaid."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from splicescape.runtime.resources import available_cpus

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # Each holds a stretch in memory, and all share Python's lock.


def map_on_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """In order. `items` is read by the calling thread alone, and only a little ahead.

    A core for each item gains more than PyTorch does by sharing out each small convolution.
    """
    import torch

    allowed, rest = torch.get_num_threads(), iter(items)
    cores = min(allowed, available_cpus())
    first = list(islice(rest, min(cores, _MOST_THREADS)))
    if len(first) < 2:
        yield from map(work, chain(first, rest))
        return
    pool = ThreadPoolExecutor(len(first), initializer=torch.set_num_threads, initargs=(cores // len(first),))
    try:
        pending: deque[Future[Result]] = deque()
        for item in chain(first, rest):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * len(first):
                yield pending.popleft().result()
        yield from (each.result() for each in pending)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(allowed)  # Threads that the caller starts later would inherit the pool's.
