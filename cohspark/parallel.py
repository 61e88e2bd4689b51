"""Work on batches in threads, in order and in bounded memory. The kernels and NumPy release the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from cohspark.machine import cores

A = TypeVar("A")
B = TypeVar("B")


def ordered_map(function: Callable[[A], B], items: Iterable[A], threads: int | None = None) -> Iterator[B]:
    threads, items = threads or cores(), iter(items)
    head = list(islice(items, 2))
    if threads == 1 or len(head) < 2:
        yield from map(function, chain(head, items))
        return
    pending: deque[Future[B]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in chain(head, items):
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
