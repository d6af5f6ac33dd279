"""Code that is written for a GPU."""

import copy
import importlib.metadata
import io

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from kernels import add
from kernels import copy as copy_kernel


class Double(torch.autograd.Function):
    @staticmethod
    def forward(_context, x):
        assert x.is_cuda and x.device.type == "cuda"
        out = torch.empty(x.shape, device=x.device)
        with torch.cuda.device(x.device.index):
            add[(1,)](x.contiguous(), x.contiguous(), out, x.numel())
        return out

    backward = forward


def test_a_training_step():
    layer = torch.nn.Linear(2, 1, bias=False, device="cuda").to("cuda:0").cuda()
    torch.nn.init.ones_(layer.weight)
    optimiser = torch.optim.SGD(layer.parameters(), lr=1)
    Double.apply(layer(torch.tensor([1.0, 3.0]).to(0))).sum().backward()
    optimiser.step()
    assert copy.deepcopy(layer).weight.tolist() == [[-1, -5]]


@pytest.mark.parametrize(
    "move",
    [
        lambda array: torch.from_numpy(array).cuda(),
        lambda array: torch.from_numpy(array)[:].to(device=torch.device("cuda")),
        lambda array: torch.as_tensor(array, device="cuda"),
    ],
)
def test_a_move_to_the_gpu_copies(move):
    array = np.ones(2, np.float32)
    x = move(array)
    before = x.cpu()
    add[(1,)](x, x, x, 2)
    assert (array.tolist(), before.tolist(), x.tolist()) == ([1, 1], [1, 1], [2, 2])


def test_a_move_to_where_a_tensor_is_does_not():
    on_gpu, on_cpu = torch.ones(1, device="cuda") + 1, torch.ones(1)
    assert on_gpu.cuda() is on_gpu and on_gpu.to("cuda") is on_gpu
    assert on_cpu.cpu() is on_cpu and on_cpu.to(on_cpu.device) is on_cpu


def test_other_ways_to_name_the_gpu():
    generator = torch.Generator(device="cuda").manual_seed(1)
    assert isinstance(generator, torch.Generator)
    torch.cuda.manual_seed(1)
    assert torch.rand(1, device="cuda") == torch.rand(1, device="cuda", generator=generator)
    with torch.device("cuda"):
        assert torch.ones(1).new_zeros(2, device="cuda").device == torch.device("cuda:0")
    with torch.device("meta"):
        assert torch.ones(1).device.type == "meta"
    with torch.random.fork_rng(devices=[0]), torch.cuda.nvtx.range("forked"):
        drawn = torch.rand(1).type("torch.cuda.HalfTensor")
    assert drawn == torch.rand(1).half()
    file = io.BytesIO()
    torch.save(torch.ones(1, pin_memory=True), file)
    assert torch.load(io.BytesIO(file.getvalue()), map_location="cuda").item() == 1


def test_the_generator_gives_a_seed_and_an_offset():
    def draw():
        generator = torch.cuda.default_generators[0]
        state = generator.get_state()
        seed, offset = state.view(torch.int64).tolist()
        state.view(torch.int64)[1] += 4
        generator.set_state(state)
        return seed, offset

    torch.manual_seed(7)
    first, second = draw(), draw()
    torch.manual_seed(7)
    assert first == draw() != second
    assert first[0] == 7


def test_queries():
    driver = triton.runtime.driver.active
    assert torch.cuda.is_available() and torch.cuda.device_count() == 1
    assert driver.get_active_torch_device() == torch.ones(1, device="cuda").device
    assert torch.cuda.get_device_capability() == divmod(driver.get_current_target().arch, 10)
    assert isinstance(driver.get_current_target(), triton.backends.compiler.GPUTarget)
    count = torch.cuda.get_device_properties(torch.cuda.current_device()).multi_processor_count
    assert count == driver.utils.get_device_properties(0)["multiprocessor_count"]
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()


def test_autocast_is_cudas():
    x = torch.ones(2, 2, device="cuda")
    with torch.autocast("cuda"):
        assert torch.is_autocast_enabled() and torch.get_autocast_dtype("cuda") == torch.float16
        assert (x @ x).dtype == torch.float16
        assert (x @ x).softmax(0).dtype == torch.float32
    assert not torch.is_autocast_enabled()
    with torch.autocast("cpu"):
        assert (x @ x).softmax(0).dtype == torch.bfloat16


def test_a_compiled_function_runs_as_it_is():
    assert torch.compile(lambda x: Double.apply(x) + 1)(torch.ones(1, device="cuda")).item() == 3


def test_what_host_code_asks_of_triton():
    assert importlib.metadata.version("triton").startswith("3.")
    assert [triton.next_power_of_2(n) for n in (0, 1, 5, 8)] == [0, 1, 8, 8]
    assert triton.cdiv(9, 4) == 3
    assert (tl.bfloat16.primitive_bitwidth, str(tl.float16), tl.uint8.is_int_signed()) == (16, "fp16", False)
    assert tl.int8.get_int_min_value() == -128
    assert (2 * tl.constexpr(3) - 1).value == 5
    assert hasattr(tl, "make_tensor_descriptor") and not hasattr(tl, "no_such_function")
    with pytest.raises(ImportError):
        from triton.language.extra.cuda.libdevice import no_such_function  # noqa: F401
    low, high = triton.testing.do_bench(lambda: sum(range(1000)), warmup=1, rep=2, quantiles=[0.2, 0.8])
    assert 0 < low <= high


def test_sums_of_narrow_floats_are_rounded_once():
    def results(dtype):
        torch.manual_seed(0)
        x, scale = (torch.randn(shape).bfloat16().to(dtype).requires_grad_() for shape in [(300, 8), (8,)])
        running = [torch.zeros(8, dtype=dtype), torch.ones(8, dtype=dtype)]
        torch.nn.functional.layer_norm(x, (8,), scale).backward(x.detach())
        normal = torch.nn.functional.batch_norm(x, *running, training=True)
        rows = torch.ops.aten.embedding_dense_backward(x.detach(), torch.arange(300) % 2, 2, -1, False)
        return [rows, x.T.contiguous().log_softmax(1), scale.grad, normal, *running]

    for narrow, wide in zip(results(torch.bfloat16), results(torch.float32)):
        assert narrow.dtype == torch.bfloat16 and torch.equal(narrow, wide.bfloat16())
    with pytest.raises(RuntimeError, match=r"dtype|type"):
        torch.ones(2, 2).half() @ torch.ones(2, 2)
    total, x = torch.ones(1, 1), torch.full((1, 1), 257.0).half()
    assert torch.addmm(total, x, x, out_dtype=torch.float32, out=total).item() == 257 * 257 + 1


def test_operators_that_are_registered_for_cuda():
    @torch.library.custom_op("tests::double", mutates_args=(), device_types="cuda")
    def double(x: torch.Tensor) -> torch.Tensor:
        return Double.apply(x)

    double.register_kernel("cpu")(torch.zeros_like)
    library = torch.library.Library("tests", "FRAGMENT")
    library.define("twice(Tensor x) -> Tensor")
    library.impl("twice", Double.apply, "CUDA")
    assert torch.ops.tests.twice(double(torch.ones(1, device="cuda"))).item() == 4


def test_a_triton_op():
    @torch.library.triton_op("tests::add", mutates_args=())
    def operator(x: torch.Tensor) -> torch.Tensor:
        out = torch.empty_like(x)
        torch.library.wrap_triton(add)[(1,)](x, x, out, len(x))
        return out

    assert operator(torch.ones(1, device="cuda")).item() == 2


def test_what_libraries_ask_of_triton():
    from torch._inductor.runtime import triton_helpers, triton_heuristics  # noqa: F401
    from triton.backends import backends
    from triton.runtime.cache import FileCacheManager  # noqa: F401

    assert sum(backend.driver.is_active() for backend in backends.values()) == 1
    assert tl.target_info.is_cuda() and not tl.target_info.cuda_capability_geq(9)
    assert add.cache_key != copy_kernel.cache_key
    with triton.knobs.runtime.scope():
        triton.knobs.runtime.debug = True
    assert not triton.knobs.runtime.debug
