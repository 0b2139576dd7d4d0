"""Independent searches on all cores, with results that do not depend on the number of cores."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from solver.advisor.analyzer import Analyzer
from solver.core.clock import CLOCK
from solver.core.process_setup import count_usable_cores
from solver.core.search_control import SearchControl

_MIN_PARALLEL_BUDGET = 20_000  # nodes; a shorter search gains too little from a new thread
_POLL_SECONDS = 0.02


def iter_search_results[P, T, R](
    analyzer: Analyzer[P], search: Callable[[Analyzer[P], T], R], items: Sequence[T], budget: int
) -> Generator[R]:
    """Yield `search(item_analyzer, item)` for each of `items` in order, with `budget` nodes for each search.

    Later items run speculatively in threads. Closing the generator cancels them.
    """
    limits = analyzer.limits.with_default_budget(budget)
    if limits.budget < _MIN_PARALLEL_BUDGET or len(items) < 2:
        yield from (search(replace(analyzer, limits=limits), item) for item in items)
        return
    controls, cpu_seconds = [SearchControl() for _ in items], list[float]()

    def run_search(item: T, control: SearchControl) -> R:
        if analyzer.timed_out:
            control.stop()
        start_time = CLOCK.get_cpu_time()
        result = search(replace(analyzer, limits=replace(limits, control=control)), item)
        cpu_seconds.append(CLOCK.get_cpu_time() - start_time)
        return result

    executor = ThreadPoolExecutor(count_usable_cores())
    try:
        futures = [executor.submit(run_search, *pair) for pair in zip(items, controls, strict=True)]
        for future, control in zip(futures, controls, strict=True):
            while not wait([future], _POLL_SECONDS).done:
                if analyzer.timed_out:
                    control.stop()
            yield future.result()
    finally:
        for control in controls:
            control.stop()
        executor.shutdown(cancel_futures=True)
        CLOCK.add_cpu_time(sum(cpu_seconds))
