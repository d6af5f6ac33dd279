"""Timing by the clock, and reports as plain tables."""

from __future__ import annotations

import csv
import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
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


def assert_close(x: Any, y: Any, atol: Any = None, rtol: Any = None, err_msg: str = "") -> None:
    import torch

    x, y = torch.as_tensor(x), torch.as_tensor(y)
    atol, rtol = (bound(x.dtype) if callable(bound) else bound for bound in (atol, rtol))
    torch.testing.assert_close(
        *torch.broadcast_tensors(x.double(), y.double()),
        atol=1e-2 if atol is None else atol,
        rtol=rtol or 0.0,
        equal_nan=True,
        msg=lambda difference: f"{err_msg} {difference}".strip(),
    )


@dataclass
class Benchmark:
    x_names: Sequence[str]
    x_vals: Sequence[Any]
    line_arg: str
    line_vals: Sequence[Any]
    line_names: Sequence[str]
    plot_name: str
    args: dict[str, Any]
    xlabel: str = ""
    ylabel: str = ""
    x_log: bool = False
    y_log: bool = False
    styles: Any = None


@dataclass
class Mark:
    fn: Callable[..., Any]
    benchmarks: Benchmark | Sequence[Benchmark]

    def run(
        self,
        show_plots: bool = False,
        print_data: bool = False,
        save_path: str = "",
        return_df: bool = False,
        diff_col: bool = False,
        save_precision: int = 6,
        **kwargs: Any,
    ) -> Any:
        """Draws no plots."""
        benchmarks = [self.benchmarks] if isinstance(self.benchmarks, Benchmark) else self.benchmarks
        tables = []
        for benchmark in benchmarks:
            tables.append(self._measure(benchmark, kwargs))
            if print_data:
                print(f"{benchmark.plot_name}:", *_aligned(tables[-1]), sep="\n")
            if save_path:
                os.makedirs(save_path, exist_ok=True)
                with open(os.path.join(save_path, f"{benchmark.plot_name}.csv"), "w", newline="") as file:
                    csv.writer(file).writerows(tables[-1])
        if not return_df:
            return None
        import pandas

        frames = [pandas.DataFrame(rows, columns=heading) for heading, *rows in tables]
        return frames[0] if isinstance(self.benchmarks, Benchmark) else frames

    def _measure(self, benchmark: Benchmark, kwargs: dict[str, Any]) -> list[list[Any]]:
        table = [[*benchmark.x_names, *benchmark.line_names]]
        for x in benchmark.x_vals:
            sizes = list(x) if isinstance(x, (list, tuple)) else [x] * len(benchmark.x_names)
            given = {**dict(zip(benchmark.x_names, sizes)), **benchmark.args, **kwargs}
            results = [self.fn(**given, **{benchmark.line_arg: line}) for line in benchmark.line_vals]
            table.append(sizes + [result[0] if isinstance(result, (list, tuple)) else result for result in results])
        return table


def _aligned(table: list[list[Any]]) -> list[str]:
    cells = [[f"{value:.6f}" if isinstance(value, float) else str(value) for value in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in cells]


def perf_report(benchmarks: Benchmark | Sequence[Benchmark]) -> Callable[[Callable[..., Any]], Mark]:
    return lambda fn: Mark(fn, benchmarks)
