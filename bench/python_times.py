"""Times one workload of suites/python.mjs, on tilec or under TRITON_INTERPRET=1, and prints its milliseconds."""

import importlib.machinery
import importlib.util
import sys
import time
from pathlib import Path

import torch

sys.dont_write_bytecode = True


def load_kernels(file_name):
    loader = importlib.machinery.SourceFileLoader("kernels", str(Path(__file__).with_name(file_name)))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("kernels", loader))
    loader.exec_module(module)
    return module


def add(length):
    kernel, x, out = load_kernels("kernels.tk").add, torch.ones(length), torch.empty(length)
    return lambda: kernel[(1,)](x[:128], x[128:256], out[:128], 128, BLOCK=128)


def small_launch():
    kernel, (x, y, out) = load_kernels("kernels.tk").add, (torch.ones(128) for _ in range(3))
    return lambda: kernel[(1,)](x, y, out, 128, BLOCK=128)


def cross_entropy(rows=256, columns=32000):
    kernel = load_kernels("python.tk").cross_entropy
    logits, labels, losses = torch.randn(rows, columns), torch.randint(columns, (rows,)), torch.empty(rows)
    return lambda: kernel[(rows,)](logits, labels, losses, columns, BLOCK=32768)


WORKLOADS = {"small_launch": small_launch, "slice_of_pool": lambda: add(1 << 26), "cross_entropy": cross_entropy}


def median_ms(call, seconds=2):
    call()
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * sorted(times)[len(times) // 2]


if __name__ == "__main__":
    print(median_ms(WORKLOADS[sys.argv[1]]()))
