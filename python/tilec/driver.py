"""Triton's driver, for a machine with no GPU.

It describes one NVIDIA GPU of the Ampere generation. Launchers then take their most common path: with bf16, and
without the special instructions of later generations.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .timing import do_bench


class GPUTarget(NamedTuple):
    backend: str
    arch: int
    warp_size: int


TARGET = GPUTarget("cuda", 80, 32)
#: Persistent kernels launch a program or a few for each. Were it the number of cores, recordings would vary with it.
MULTIPROCESSORS = 16
SHARED_MEMORY_BYTES = 166_912
REGISTERS = 65_536
THREADS_PER_MULTIPROCESSOR = 2048


class Utilities:
    def get_device_properties(self, _device: Any = 0) -> dict[str, int]:
        return {
            "multiprocessor_count": MULTIPROCESSORS,
            "max_shared_mem": SHARED_MEMORY_BYTES,
            "max_num_regs": REGISTERS,
            "max_threads_per_sm": THREADS_PER_MULTIPROCESSOR,
            "warpSize": TARGET.warp_size,
            "sm_clock_rate": 1_410_000,
            "mem_clock_rate": 1_215_000,
            "mem_bus_width": 5120,
        }

    def set_printf_fifo_size(self, _size: int) -> None:
        """No line is ever dropped."""


class Driver:
    utils = Utilities()

    def __init__(self, target: GPUTarget = TARGET) -> None:
        """Real Triton takes only a target of its own class."""
        self._target = target

    @staticmethod
    def is_active() -> bool:
        return True

    def get_current_target(self) -> GPUTarget:
        return self._target

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, _device: Any) -> None:
        """There is only one."""

    def get_current_stream(self, _device: Any = None) -> int:
        return 0

    def get_device_capability(self, _device: Any = None) -> tuple[int, int]:
        return divmod(TARGET.arch, 10)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        from .cuda import queries

        return queries

    def get_benchmarker(self) -> Callable[..., Any]:
        return do_bench

    def get_empty_cache_for_benchmark(self) -> None:
        """A launch copies its arrays, which leaves no cache of the GPU's kind to clear."""

    def clear_cache(self, _cache: None) -> None:
        """As above."""
