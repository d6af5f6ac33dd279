"""Times workloads of gpu-workloads.mjs, each a line of JSON on standard input, under real Triton on a CUDA GPU."""

import importlib.machinery
import importlib.util
import json
import os
import sys
from functools import partial
from pathlib import Path

import torch
import triton
from triton.testing import do_bench

# tilec multiplies in full f32, and so must Triton here.
os.environ["TRITON_F32_DEFAULT"] = "ieee"
sys.dont_write_bytecode = True

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "i32": torch.int32}


def load_kernels(file_name):
    loader = importlib.machinery.SourceFileLoader("kernels", str(Path(__file__).with_name(file_name)))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("kernels", loader))
    loader.exec_module(module)
    return module


def make_array(turn, period, length, dtype, low, high):
    mixed = (torch.arange(length, device="cuda") % period + turn * period) * 0x2C1B3C6D % 2**32
    values = low + ((mixed ^ (mixed >> 15)) * 0x297A2D39 % 2**32).double() / 2**32 * (high - low)
    return (values.floor() if dtype == "i32" else values).to(DTYPES[dtype])


def measure(workload):
    kernel = getattr(load_kernels(workload["file"]), workload["kernel"])
    arrays = {
        name: make_array(turn, workload["period"], **array)
        for turn, (name, array) in enumerate(workload["arrays"].items())
    }
    times = [
        do_bench(partial(kernel[tuple(launch["grid"])], **arrays, **launch["args"]), return_mode="median")
        for launch in workload["launches"]
    ]
    output = list(arrays.values())[-1]
    return {"version": triton.__version__, "ms": min(times), "samples": output[workload["samples"]].double().tolist()}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(measure(json.loads(line))), flush=True)
