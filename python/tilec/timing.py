"""`triton.testing`'s timers, by the clock. Triton's own make eight calls at least, and here one may take seconds."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

_SUMMARIES = {"min": min, "max": max, "mean": statistics.fmean, "median": statistics.median, "all": list}


def do_bench(
    fn: Callable[[], Any],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **_for_gpus: Any,
) -> Any:
    """The time of a call, in milliseconds, from `rep` milliseconds of calls."""

    def times_within(budget: float) -> list[float]:
        times: list[float] = []
        deadline = time.perf_counter() + budget / 1000
        while not times or time.perf_counter() < deadline:
            for tensor in grad_to_none or ():
                tensor.grad = None
            start = time.perf_counter()
            fn()
            times.append((time.perf_counter() - start) * 1000)
        return times

    times_within(warmup)
    times = times_within(rep)
    if quantiles is None:
        return _SUMMARIES[return_mode](times)
    times.sort()
    picked = [times[round(share * (len(times) - 1))] for share in quantiles]
    return picked[0] if len(picked) == 1 else picked


def do_bench_cudagraph(fn: Callable[[], Any], rep: float = 20, *args: Any, **kwargs: Any) -> Any:
    return do_bench(fn, 1, rep, *args, **kwargs)
