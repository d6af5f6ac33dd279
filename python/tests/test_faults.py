import inspect
import warnings

import pytest
import torch
import triton
import triton.language as tl
from kernels import apply, copy

import tilec
from tilec import bridge


def line_of(function, text):
    lines, first = inspect.getsourcelines(function.fn)
    return first + next(index for index, line in enumerate(lines) if text in line)


def test_an_error_shows_the_file_the_line_and_a_caret():
    @triton.jit
    def helper(
        x,  # ünï
    ):
        # Not a power of two.
        return x + tl.arange(0, 3)

    with pytest.raises(triton.CompilationError) as caught:
        apply[(1,)](torch.zeros(100_000), helper)
    heading, text, caret, caller, *_ = str(caught.value).splitlines()
    assert isinstance(caught.value, tilec.CompileError)
    assert f"test_faults.py:{line_of(helper, 'arange')}:20: error: tl.arange spans 3" in heading
    assert text.endswith("|         return x + tl.arange(0, 3)")
    assert text.index("tl.arange") <= caret.index("^")
    assert f"kernels.py:{line_of(apply, 'F(')}:" in caller

    out = torch.zeros(1)
    copy[(1,)](torch.ones(1), out, 1)
    assert out.item() == 1


def test_static_assert():
    @triton.jit
    def kernel(N: tl.constexpr):
        tl.static_assert(N > 1, "too small")

    with pytest.raises(triton.compiler.errors.CompileTimeAssertionFailure, match="too small"):
        kernel[(1,)](1)


def test_prints_and_asserts(capsys):
    @triton.jit
    def kernel(x_ptr):
        x = tl.load(x_ptr)
        tl.device_print("x is", x)
        tl.device_assert(x > 0, "x must be positive")

    kernel[(1,)](torch.tensor([7]))
    assert capsys.readouterr().out.split()[-3:] == ["x", "is:", "7"]
    with pytest.raises(tilec.LaunchError, match=rf"test_faults.py:{line_of(kernel, 'assert')}:.*x must be positive"):
        kernel[(1,)](torch.tensor([-1]))


@pytest.fixture
def checked():
    before = bridge.settings.check
    tilec.enable(check=True)
    yield
    tilec.enable(check=before)


def test_check(checked):
    x, out = torch.ones(10), torch.zeros(16)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        copy[(1,)](x, out[:10], 10)
    assert out.sum() == 10
    with pytest.warns(RuntimeWarning, match="element 10 of out_ptr is never written"):
        copy[(1,)](x, out, 10)
    with pytest.raises(tilec.CheckError, match=rf"kernels.py:{line_of(copy, 'tl.load')}:.*x_ptr"):
        copy[(1,)](x, out, 11)

    @triton.jit
    def race(out_ptr):
        tl.store(out_ptr, tl.program_id(0))

    with pytest.raises(tilec.CheckError, match="several programs write the same element"):
        race[(2,)](out)

    @tilec.jit
    def shifted(x, y, by):
        for i in tilec.forall(len(x)):
            y[i + by] = x[i] * 2

    shifted(x, out, 6)
    assert out[-1] == 2
    with pytest.raises(tilec.CheckError, match=rf"test_faults.py:{line_of(shifted, 'by] =')}:"):
        shifted(x, out, 7)


def test_node_dies():
    x, out = torch.ones(1), torch.zeros(1)
    copy[(1,)](x, x, 1)
    bridge._connection._process.kill()
    with pytest.raises(tilec.TilecError, match="Node process"):
        copy[(1,)](x, out, 1)
    copy[(1,)](x, out, 1)
    assert out.item() == 1


def test_node_is_missing(monkeypatch):
    bridge.close()
    monkeypatch.setenv("TILEC_NODE", "no-such-node")
    with pytest.raises(tilec.TilecError, match="'no-such-node' was not found"):
        copy[(1,)](torch.ones(1), torch.ones(1), 1)
