import itertools
import os
import threading
from contextlib import nullcontext

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from kernels import add, copy, needs_float64

import tilec
from tilec import bridge, memory, pages

TYPES = [
    *"bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32".split(),
    pytest.param("float64", marks=needs_float64),
]


@pytest.mark.parametrize("name", [*TYPES, "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_every_type_of_tensor(name):
    x = torch.arange(7, device="cuda").to(getattr(torch, name))
    out = torch.zeros_like(x)
    copy[(1,)](x, out, 7)
    assert out.double().tolist() == x.double().tolist()


@pytest.mark.parametrize("name", TYPES)
def test_every_type_of_ndarray(name):
    x, out = np.arange(7).astype(name), np.zeros(7, name)
    copy[(1,)](x, out, 7)
    assert out.tolist() == x.tolist()


@pytest.mark.parametrize("arange", [torch.arange, np.arange])
def test_views_keep_their_offsets_and_strides(arange):
    x, out = arange(20).reshape(4, 5), arange(12).reshape(4, 3)
    copy[(1,)](x[1:, 3], out[1:, 1], 3, 5, 3)
    assert out.tolist() == [[0, 1, 2], [3, 8, 5], [6, 13, 8], [9, 18, 11]]


def stepping_back():
    """To the interpreter, an array starts at its pointer."""
    is_refused = bridge.settings.target == "interp"
    return pytest.raises(tilec.LaunchError, match=r"offset -\d+ is out of bounds") if is_refused else nullcontext()


def test_a_negative_stride():
    out = np.zeros(5, int)
    with stepping_back():
        copy[(1,)](np.arange(5)[::-1], out, 5, -1)
        assert out.tolist() == [4, 3, 2, 1, 0]


def test_aliases_see_each_others_stores():
    @triton.jit
    def kernel(floats, bits, same):
        tl.store(floats + 1, 1.0)
        tl.store(same, tl.load(bits).to(tl.float32))

    x = torch.zeros(3)
    kernel[(1,)](x, x.view(torch.int32)[1:], x.numpy()[2:])
    assert x.tolist() == [0, 1, 0x3F800000]


def test_reinterpret():
    out = torch.zeros(1, dtype=torch.int64)
    copy[(1,)](triton.reinterpret(torch.tensor([-1], dtype=torch.int8), tl.uint8), out, 1)
    assert out.item() == 255


def test_a_wrapper_with_its_own_address():
    class Shifted:
        def __init__(self, tensor):
            self.held, self.dtype, self.untyped_storage = tensor, tensor.dtype, tensor.untyped_storage

        def data_ptr(self):
            return self.held.data_ptr() + 4

    out = torch.zeros(3)
    copy[(1,)](torch.ones(1), Shifted(out), 1)
    assert out.tolist() == [0, 1, 0]


@triton.jit
def add_through(table_ptr, other):
    target = tl.load(table_ptr + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(target, tl.load(target) + tl.load(other.to(tl.pointer_type(tl.float32))))


@pytest.mark.skipif(bridge.settings.target != "wasm", reason="only WebAssembly has one memory")
def test_addresses_in_a_table_and_in_an_integer():
    x, y, other = torch.zeros(3), torch.ones(1), torch.tensor([5.0, 7.0])
    addresses = [x[1:].data_ptr(), y.data_ptr(), x.data_ptr() + 8]
    table = torch.tensor(addresses)
    add_through[(3,)](table, other.data_ptr() + 4)
    assert (x.tolist(), y.tolist(), table.tolist()) == ([0, 7, 7], [8], addresses)


def test_an_address_of_no_tensor_is_refused():
    with pytest.raises(tilec.CompileError, match=r"test_arrays.py:\d+:\d+: error: .*(address|WebGPU)"):
        add_through[(1,)](torch.tensor([1 << 40]), 1 << 40)


def test_empty_arrays_and_grids():
    empty, out = torch.zeros(0), torch.ones(2)
    add[(0,)](empty, empty, out, 0)
    add[(1,)](empty, out[2:], out, 0)
    assert out.tolist() == [1, 1]


def test_arrays_larger_than_the_buffers():
    x = torch.randn(1_000_003)
    out = torch.empty_like(x)
    add[lambda meta: (triton.cdiv(meta["n"], meta["BLOCK"]),)](x, x, out, len(x), BLOCK=1024)
    assert torch.equal(out, x + x)


@pytest.fixture
def moved(monkeypatch):
    """The size of each region that goes to the compiler."""
    sizes, wire = [], memory.Region.wire
    monkeypatch.setattr(memory.Region, "wire", lambda region: sizes.append(region.end - region.start) or wire(region))
    return sizes


def test_only_what_a_kernel_can_reach_is_sent(moved):
    pool = torch.arange(1_000_000.0)
    copy[(1,)](pool[500_001:500_004], pool[3:6], 3)
    assert pool[:8].tolist() == [0, 1, 2, 500_001, 500_002, 500_003, 6, 7]
    assert moved[-2:] == [64, 64]


def test_the_reach_of_loops_and_casts(moved):
    @triton.jit
    def kernel(x_ptr, out_ptr, trips, step):
        total = 0
        for _ in range(trips):
            total += tl.load(x_ptr)
            x_ptr -= step
        tl.store(out_ptr, total + tl.load((x_ptr + 1).to(tl.pointer_type(tl.uint8)) + 1))

    pool, out = torch.arange(1_000_000, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
    kernel[(1,)](pool[5000:5001], out, 3, -1000)
    assert out.item() == 5000 + 6000 + 7000 + (8001 >> 8)
    with stepping_back():
        kernel[(1,)](pool[5000:5001], out, 3, 1000)
        assert out.item() == 5000 + 4000 + 3000 + (2001 >> 8)
    assert max(moved[-2:]) < 20_000


def test_a_kernel_may_reach_beyond_its_view():
    @triton.jit
    def gather(x_ptr, index_ptr, out_ptr):
        tl.store(out_ptr, tl.load(x_ptr + tl.load(index_ptr)))

    pool, out = torch.arange(1_000_000.0), torch.zeros(2)
    copy[(1,)](pool[5:6], out, 2, 900_000)
    assert out.tolist() == [5, 900_005]
    gather[(1,)](pool[5:6], torch.tensor([700_000]), out)
    assert out[0] == 700_005


def test_what_a_kernel_leaves_alone_is_not_written_back(monkeypatch):
    @triton.jit
    def kernel(x_ptr, out_ptr):
        tl.store(out_ptr, tl.load(x_ptr))
        tl.device_print("now")

    x, both = torch.ones(1), torch.zeros(2)

    def as_another_thread_might(_line):
        x[0] = both[1] = 5

    monkeypatch.setattr("builtins.print", as_another_thread_might)
    kernel[(1,)](x, both[:1])
    assert (x.tolist(), both.tolist()) == ([5], [1, 5])


def test_read_only_arrays():
    frozen, out = np.frombuffer(bytes([1, 2]), np.uint8), np.zeros(2, np.uint8)
    copy[(1,)](frozen, out, 2)
    assert out.tolist() == [1, 2]
    with pytest.raises(tilec.LaunchError, match="'out_ptr' is a read-only array"):
        copy[(1,)](out + 1, frozen, 2)
    assert frozen.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (torch.zeros(1, dtype=torch.complex64), "no element type for torch.complex64"),
        (np.zeros(1, ">f4"), "no element type for >f4"),
        (torch.zeros(1, device="meta"), "is on 'meta'"),
        ({}, "cannot take a dict"),
    ],
)
def test_what_is_no_array(array, message):
    with pytest.raises(TypeError, match=f"argument 'x_ptr' of copy: .*{message}"):
        copy[(1,)](array, torch.zeros(1), 1)


def test_threads_share_a_storage_and_an_autotuner():
    tuned = triton.autotune([triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 32})], key=["n"])(add)
    totals = torch.zeros(4, 8, device="cuda")

    def work(row):
        for _ in range(25):
            tuned[(1,)](totals[row], torch.full((8,), row + 1.0, device="cuda"), totals[row], 5 + row)

    threads = [threading.Thread(target=work, args=(row,)) for row in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals.sum(1).tolist() == [25 * (row + 1) * (5 + row) for row in range(4)]


@pytest.mark.parametrize("accepted", [0, 1, 1000])
def test_a_large_array_arrives_whole_however_much_of_it_is_lent(accepted, monkeypatch):
    @triton.jit
    def negate(x_ptr, n, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(x_ptr + i * 1001, -tl.load(x_ptr + i * 1001, i < n), i < n)

    real, calls = getattr(os, "splice", None), itertools.count()

    def splice(*args):
        if next(calls) >= accepted:
            raise OSError("refused")
        return real(*args)

    monkeypatch.setattr(os, "splice", splice, raising=False)
    monkeypatch.setattr(pages, "WORTHWHILE_BYTES", 1 << 20)
    x = np.arange(700_003, dtype=np.int32)
    wanted = x.copy()
    wanted[::1001] *= -1
    negate[(3,)](x, 700, BLOCK=256)
    np.testing.assert_array_equal(x, wanted)
