"""Runs one function over many inputs, in parallel, in order and in bounded memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that the other workers stay busy while the oldest input, which holds up the results, is a slow one.
_QUEUED_PER_JOB = 8


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_batch(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(item)` for each item, in order, taking items only a few ahead of the results.

    Closing the generator cancels the work that has not begun.

    Args:
        function: An exception from it ends the batch, so it should return failures as results.
        items: Any iterable, even an endless one.
        jobs: How many items are worked on at once; by default, one for each core.
        executor: Where the work runs; by default on threads, as decoding and detection release the GIL.
    """
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    jobs = jobs or available_cores()
    if executor is None:
        return _run_locally(function, items, jobs)
    return _run_on(executor, function, items, jobs)


def _run_locally(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    rest = iter(items)
    first = list(islice(rest, jobs))
    if len(first) < 2:
        yield from map(function, chain(first, rest))
        return

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(jobs) as executor:
        yield from _run_on(executor, function, chain(first, rest), jobs)


def _run_on(
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= jobs * _QUEUED_PER_JOB:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
