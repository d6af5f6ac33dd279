"""Times one workload of workloads.mjs, given as JSON, with PyTorch's own ops on one thread of the processor."""

import json
import sys
from typing import Callable

import torch
from torch.nn import functional
from torch.utils.benchmark import Timer

OPS: dict[str, Callable[..., torch.Tensor]] = {
    "add": lambda x, y, out: torch.add(x, y, out=out),
    "gelu": lambda x, out: torch.ops.aten.gelu.out(x, out=out),
    "softmax": lambda x, out: torch.softmax(x, 1, out=out),
    "layer_norm": lambda x, gain, bias, out: functional.layer_norm(x, gain.shape, gain, bias),
    "block_sums": lambda x, out: torch.sum(x, 1, out=out),
    "transpose": lambda x, out: out.copy_(x.T),
    "matmul": lambda a, b, out: torch.matmul(a, b, out=out),
    "attention": lambda q, k, v, out: functional.scaled_dot_product_attention(q[None], k[None], v[None]),
}


def median_ms(kernel: str, input_shapes: list[list[int]], output_shape: list[int]) -> float:
    """Results go to an array that exists already, as tilec's do, wherever PyTorch allows that."""
    arrays = [torch.rand(shape) * 2 - 1 for shape in [*input_shapes, output_shape]]
    timer = Timer("op(*arrays)", globals={"op": OPS[kernel], "arrays": arrays}, num_threads=1)
    return timer.blocked_autorange(min_run_time=1).median * 1000


if __name__ == "__main__":
    print(json.dumps({"version": torch.__version__, "ms": median_ms(*json.loads(sys.argv[1]))}))
