"""Runs a Python program on a CUDA GPU, and saves each distinct Triton launch that it makes, with Triton's time.

    python record.py FOLDER LABEL SCRIPT [ARG...]

A launch becomes FOLDER/LABEL.N.KERNEL/. Only the start of each array is kept, and both compilers run on that, repeated
to the full size. Autotuners keep their first config, so that both get the same blocks. Several may run at once.
"""

import fcntl
import json
import os
import runpy
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ.update(
    TRITON_F32_DEFAULT="ieee", TORCHINDUCTOR_COMPILE_THREADS="1", TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER="0"
)

import torch
import triton
import triton.language as tl
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

FORMAT = 1
# A shorter launch measures the host, and not the kernel.
SHORTEST_MS = 0.02
# Indices are kept for longer, since repeating them would make atomics collide.
KEPT_BYTES = {"indices": 1 << 16, "data": 1 << 12}
LAUNCHES_PER_GRAPH = 16
SAMPLES = {"count": 4, "length": 64}

TYPES = {
    torch.float32: "fp32",
    torch.float16: "fp16",
    torch.bfloat16: "bf16",
    torch.float64: "fp64",
    torch.bool: "i1",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.uint8: "u8",
}


@dataclass
class Launch:
    function: JITFunction
    file: str
    values: dict[str, Any]
    run: Callable[[], Any]
    # The whole of each storage that the arguments lie in, and the bytes that it started with.
    storages: list[torch.Tensor]
    starts: list[torch.Tensor]
    grid: Sequence[int] = ()
    num_warps: int = 4


launches: dict[tuple[str, str], Launch] = {}


def storage_of(tensor: torch.Tensor, dtype: torch.dtype = torch.uint8) -> torch.Tensor:
    return torch.empty(0, dtype=dtype, device=tensor.device).set_(tensor.untyped_storage())


def remember(function: JITFunction, file: str, values: dict[str, Any], run: Callable[[], Any]) -> Launch:
    tensors = {value.untyped_storage().data_ptr(): value for value in values.values() if torch.is_tensor(value)}
    starts = [
        storage_of(tensor)[: KEPT_BYTES["indices" if tensor.dtype in (torch.int32, torch.int64) else "data"]].clone()
        for tensor in tensors.values()
    ]
    launch = Launch(function, file, values, run, [storage_of(tensor) for tensor in tensors.values()], starts)
    launches.setdefault((file, function.__name__), launch)
    return launch


def run_jit(self: JITFunction, *args: Any, grid: Any, warmup: bool, _run: Any = JITFunction.run, **kwargs: Any) -> Any:
    def run() -> Any:
        return _run(self, *args, grid=grid, warmup=warmup, **kwargs)

    if warmup:
        return run()
    values = {p.name: p.default for p in self.params if p.has_default} | dict(zip(self.arg_names, args, strict=False))
    values |= {name: value for name, value in kwargs.items() if name in self.arg_names}
    launch = remember(self, self.fn.__code__.co_filename, values, run)
    compiled = run()
    launch.grid, launch.num_warps = grid(values) if callable(grid) else grid, compiled.metadata.num_warps
    return compiled


def run_inductor(self: Any, *args: Any, stream: int, _run: Any = CachingAutotuner.run, **kwargs: Any) -> Any:
    def run() -> Any:
        return _run(self, *args, stream=torch.cuda.current_stream().cuda_stream, **kwargs)

    launch = remember(self.fn, self.filename, dict(zip(self.fn.arg_names, args, strict=False)), run)
    result = run()
    config = self.launchers[0].config
    launch.values |= {name: value for name, value in config.kwargs.items() if name in self.fn.arg_names}
    launch.grid, launch.num_warps = self._interpret_args_grid(args, config)[1], config.num_warps
    return result


def run_first_config(self: Autotuner, *args: Any, _run: Any = Autotuner.run, **kwargs: Any) -> Any:
    if len(self.configs) > 1:
        self.nargs = dict(zip(self.arg_names, args, strict=False))
        self.configs = list(self.prune_configs(kwargs))[:1]
    return _run(self, *args, **kwargs)


def python_text(value: Any) -> str:
    if isinstance(value, tl.constexpr):
        return python_text(value.value)
    if isinstance(value, tl.dtype):
        return "tl." + value.codegen_name().split(".")[-1]
    if isinstance(value, float) and value - value != 0:
        return f"float('{value}')"
    return repr(value)


def describe_argument(launch: Launch, name: str, value: Any) -> dict[str, Any]:
    if not torch.is_tensor(value):
        constexprs = [parameter.name for parameter in launch.function.params if parameter.is_constexpr]
        return {"python": python_text(value), "constexpr": name in constexprs}
    addresses = [storage.untyped_storage().data_ptr() for storage in launch.storages]
    storage = addresses.index(value.untyped_storage().data_ptr())
    return {"storage": storage, "offset": value.storage_offset(), "dtype": TYPES[value.dtype]}


def samples_of(tensor: torch.Tensor) -> dict[int, list[str]]:
    """A few stretches of a tensor's storage, by where they start. JSON has no infinity, so the numbers are text."""
    whole = storage_of(tensor, tensor.dtype)
    last = max(0, len(whole) - SAMPLES["length"])
    starts = [last * turn // (SAMPLES["count"] - 1) for turn in range(SAMPLES["count"])]
    return {
        start: list(map(json.dumps, whole[start : start + SAMPLES["length"]].double().tolist())) for start in starts
    }


def results_of(launch: Launch) -> dict[str, Any]:
    """Samples of the arrays that the launch changes."""
    for storage, start in zip(launch.storages, launch.starts, strict=True):
        storage.copy_(start.repeat(-(-len(storage) // max(1, len(start))))[: len(storage)])
    tensors = {name: value for name, value in launch.values.items() if torch.is_tensor(value)}
    before = {name: storage_of(tensor).clone() for name, tensor in tensors.items()}
    launch.run()
    return {name: samples_of(tensors[name]) for name, old in before.items() if not old.equal(storage_of(tensors[name]))}


def least_ms(launch: Launch) -> float:
    """The time of a launch in a CUDA graph, which leaves out the host."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        for _ in range(LAUNCHES_PER_GRAPH):
            launch.run()
        graph.capture_end()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 20 and min(times) >= SHORTEST_MS * LAUNCHES_PER_GRAPH):
        start, end = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return min(times) / LAUNCHES_PER_GRAPH


def save(launch: Launch, folder: Path) -> None:
    results = results_of(launch)
    ms = least_ms(launch)
    if ms < SHORTEST_MS:
        return
    description = {
        "format": FORMAT,
        "triton": triton.__version__,
        "kernel": launch.function.__name__,
        "grid": [int(size) for size in launch.grid],
        "numWarps": launch.num_warps,
        "args": {name: describe_argument(launch, name, value) for name, value in launch.values.items()},
        "sizes": [len(storage) for storage in launch.storages],
        "results": results,
        "tritonMs": ms,
    }
    folder.mkdir(exist_ok=True)
    for index, start in enumerate(launch.starts):
        start.cpu().numpy().tofile(folder / f"{index}.bin")
    shutil.copy(launch.file, folder / "kernel.py")
    (folder / "launch.json").write_text(json.dumps(description))


def bring_gpu_to_full_clock() -> None:
    array = torch.zeros(1 << 28, device="cuda")
    for _ in range(300):
        array.add_(1)
    torch.cuda.synchronize()


def main(folder: Path, label: str, command: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    JITFunction.run, CachingAutotuner.run, Autotuner.run = run_jit, run_inductor, run_first_config
    torch.manual_seed(0)
    sys.argv = command
    with (folder / "gpu.lock").open("w") as lock:
        # Programs compile side by side, and each is timed with the GPU to itself.
        fcntl.flock(lock, fcntl.LOCK_SH)
        runpy.run_path(command[0], run_name="__main__")
        torch.cuda.synchronize()
        fcntl.flock(lock, fcntl.LOCK_EX)
        bring_gpu_to_full_clock()
        with torch.no_grad():
            for number, launch in enumerate(launches.values(), 1):
                save(launch, folder / f"{label}.{number}.{launch.function.__name__[:70]}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
