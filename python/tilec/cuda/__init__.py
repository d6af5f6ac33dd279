"""Lets code that is written for "cuda" run on the CPU's memory.

PyTorch itself sees the truth: no GPU, and every tensor on the CPU. All other code sees one GPU, which holds every
tensor. Functions are replaced, and no `TorchFunctionMode` is used: a mode slows every operation, and neither other
threads nor the backward pass would be in it.
"""

from __future__ import annotations


def map_to_cpu() -> None:
    import torch

    from ..driver import Driver
    from . import autocast, members, placement, queries
    from .callers import show_outside_torch

    placement.install()
    autocast.install()
    show_outside_torch(torch.cuda, members.cuda_members())
    show_outside_torch(torch.version, {"cuda": queries.CUDA_VERSION, "hip": None})
    # What torch.compile writes is copied into libraries, and calls these.
    torch._C._cuda_getCurrentRawStream = Driver().get_current_stream
    guards = torch._C._dynamo.guards
    if hasattr(guards, "_empty_strided_cpu"):
        guards._empty_strided_cuda = guards._empty_strided_cpu
    if hasattr(torch, "accelerator"):
        show_outside_torch(torch.accelerator, members.accelerator_members())
