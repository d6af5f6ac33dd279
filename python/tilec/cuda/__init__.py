"""Lets code that is written for "cuda" run on the CPU's memory.

PyTorch itself sees the truth: no GPU, and every tensor on the CPU. All other code sees one GPU, which holds every
tensor. Functions are replaced, and no `TorchFunctionMode` is used: a mode slows every operation, and neither other
threads nor the backward pass would be in it.
"""

from __future__ import annotations


def map_to_cpu() -> None:
    import torch

    from ..driver import Driver
    from . import autocast, members, operators, placement, precision

    placement.install()
    autocast.install()
    precision.install()
    operators.install()
    members.install()
    # A program may allow only a kernel of attention that the CPU lacks.
    allow_plain_attention = torch._C._set_sdp_use_math
    torch._C._set_sdp_use_math = lambda _allowed: allow_plain_attention(True)
    # What torch.compile writes is copied into libraries, and calls these.
    torch._C._cuda_getCurrentRawStream = Driver().get_current_stream
    guards = torch._C._dynamo.guards
    if hasattr(guards, "_empty_strided_cpu"):
        guards._empty_strided_cuda = guards._empty_strided_cpu
