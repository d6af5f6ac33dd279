"""What `torch.cuda` says of the GPU. A launch is done when it returns, so there is nothing to wait for or to order."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from .. import driver
from ..errors import TilecError

__all__ = [
    *("is_available", "is_initialized", "is_bf16_supported", "is_current_stream_capturing", "init", "_lazy_init"),
    *("device_count", "current_device", "set_device", "device", "device_of", "_DeviceGuard"),
    *("get_device_name", "get_device_capability", "get_device_properties", "get_arch_list"),
    *("synchronize", "Stream", "Event", "stream", "current_stream", "default_stream", "set_stream", "CUDAGraph"),
    *("empty_cache", "ipc_collect", "mem_get_info", "reset_peak_memory_stats", "reset_max_memory_allocated"),
    *("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"),
    *("memory_summary", "set_per_process_memory_fraction", "set_sync_debug_mode", "_sleep", "nvtx", "profiler"),
]

CUDA_VERSION = "12.8"
#: What a WebAssembly memory holds.
_MEMORY_BYTES = 4 << 30


def _always(answer: Any) -> Callable[..., Any]:
    return lambda *_args, **_kwargs: answer


class device(contextlib.ContextDecorator):
    """A block with a device or a stream selected."""

    idx = 0

    def __init__(self, *_args: Any, **_kwargs: Any) -> None:
        pass

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_exception: object) -> None:
        pass


class Event:
    def __init__(self, *_args: Any, **_kwargs: Any) -> None:
        self._seconds = time.perf_counter()

    def record(self, _stream: Stream | None = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        return (end_event._seconds - self._seconds) * 1000

    query = _always(True)
    wait = synchronize = _always(None)


class Stream(device):
    cuda_stream = stream_id = device_index = 0

    @property
    def device(self) -> Any:
        return driver.Driver().get_active_torch_device()

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query = _always(True)
    wait_event = wait_stream = synchronize = _always(None)


class CUDAGraph:
    def __init__(self, *_args: Any, **_kwargs: Any) -> None:
        raise TilecError("tilec has no CUDA graphs, as PyTorch cannot capture its operations on the CPU")


_PROPERTIES = SimpleNamespace(
    name="tilec",
    major=driver.TARGET.arch // 10,
    minor=driver.TARGET.arch % 10,
    total_memory=_MEMORY_BYTES,
    multi_processor_count=driver.MULTIPROCESSORS,
    max_threads_per_multi_processor=driver.THREADS_PER_MULTIPROCESSOR,
    max_threads_per_block=1024,
    regs_per_multiprocessor=driver.REGISTERS,
    shared_memory_per_block=49_152,
    shared_memory_per_block_optin=driver.SHARED_MEMORY_BYTES,
    shared_memory_per_multiprocessor=driver.SHARED_MEMORY_BYTES + 1024,
    warp_size=driver.TARGET.warp_size,
    L2_cache_size=40 << 20,
    is_integrated=0,
    is_multi_gpu_board=0,
    gcnArchName="tilec",
    uuid="tilec",
)

is_available = is_initialized = is_bf16_supported = _always(True)
is_current_stream_capturing = _always(False)
init = _lazy_init = set_device = set_stream = synchronize = _always(None)
empty_cache = ipc_collect = reset_peak_memory_stats = reset_max_memory_allocated = _always(None)
memory_allocated = max_memory_allocated = memory_reserved = max_memory_reserved = current_device = _always(0)
set_per_process_memory_fraction = set_sync_debug_mode = _sleep = _always(None)
memory_summary = _always("tensors are in the CPU's memory")
nvtx = SimpleNamespace(
    range=device, **dict.fromkeys(("range_push", "range_pop", "range_start", "range_end", "mark"), init)
)
profiler = SimpleNamespace(profile=device, start=init, stop=init)
device_count = _always(1)
device_of = _DeviceGuard = stream = device
current_stream = default_stream = _always(Stream())
mem_get_info = _always((_MEMORY_BYTES, _MEMORY_BYTES))
get_device_name = _always(_PROPERTIES.name)
get_device_capability = _always((_PROPERTIES.major, _PROPERTIES.minor))
get_device_properties = _always(_PROPERTIES)
get_arch_list = _always([f"sm_{driver.TARGET.arch}"])
