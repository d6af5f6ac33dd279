"""Comparisons, and reports as plain tables."""

from __future__ import annotations

import csv
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tilec.timing import do_bench as do_bench
from tilec.timing import do_bench_cudagraph as do_bench_cudagraph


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


def get_dram_gbps(device: Any = None) -> float:
    """Models of performance rank configs by this and the next three, which describe the GPU that the driver does."""
    return 1555.0


def get_max_tensorcore_tflops(dtype: Any, clock_rate: float, device: Any = None) -> float:
    return 312.0


def get_max_simd_tflops(dtype: Any, clock_rate: float, device: Any = None) -> float:
    return 19.5


def nvsmi(attrs: Sequence[str]) -> list[int]:
    """They ask for the clock, in MHz."""
    return [1410] * len(attrs)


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
