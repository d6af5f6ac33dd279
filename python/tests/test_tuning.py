import pytest
import torch
import triton
import triton.language as tl

import tilec


def make_kernel(blocks, **options):
    @triton.autotune([triton.Config({"BLOCK": block}) for block in blocks], key=["n"], **options)
    @triton.heuristics({"STEP": lambda args: args["out_ptr"].shape[0]})
    @triton.jit
    def kernel(out_ptr, n, BLOCK: tl.constexpr, STEP: tl.constexpr):
        tl.static_assert(n is not None and BLOCK > 2)
        tl.store(out_ptr, tl.load(out_ptr) + STEP)
        tl.store(out_ptr + 1, BLOCK)

    return kernel


def test_the_first_config_that_compiles_runs_once():
    kernel, out = make_kernel([2, 4, 8]), torch.zeros(3)
    kernel[(1,)](out, 5)
    assert out.tolist() == [3, 4, 0]
    assert kernel.best_config.kwargs == {"BLOCK": 4}


def test_pruning():
    pruning = {"early_config_prune": lambda configs, args, **_: [c for c in configs if c.kwargs["BLOCK"] >= args["n"]]}
    kernel, out = make_kernel([4, 8, 16], prune_configs_by=pruning), torch.zeros(2)
    kernel[(1,)](out, 5)
    assert out[1] == 8


def test_no_config_compiles():
    with pytest.raises(tilec.CompileError, match="static assertion"):
        make_kernel([1, 2])[(1,)](torch.zeros(2), 5)


@pytest.mark.parametrize(("option", "expected"), [("restore_value", 12), ("reset_to_zero", 2)])
def test_timing_on_request(option, expected):
    seen = set()

    def grid(meta):
        seen.add(meta["BLOCK"])
        return (1,)

    out = torch.full((2,), 10.0)
    tilec.enable(autotune=True)
    try:
        make_kernel([2, 4, 8], **{option: ["out_ptr"]})[grid](out, 5)
    finally:
        tilec.enable(autotune=False)
    assert seen >= {4, 8}
    assert out[0] == expected
