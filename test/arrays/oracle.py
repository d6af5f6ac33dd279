"""Runs functions under real NumPy. Cases come as JSON on standard input, and their arrays go to standard output."""

import base64
import itertools
import json
import math
import re
import sys
import types
from unittest import mock

import numpy as np

DTYPES = {
    "i1": "bool",
    **{
        f"{short}{bits}": f"{long}{bits}"
        for short, long in (("i", "int"), ("u", "uint"), ("fp", "float"))
        for bits in (8, 16, 32, 64)
    },
}
NAMES = {long: short for short, long in DTYPES.items()}


def forall(*sizes):
    return range(*sizes) if len(sizes) == 1 else itertools.product(*map(range, sizes))


def erf(x):
    return np.vectorize(math.erf, otypes=[np.result_type(x, np.float32)])(x)


sys.modules["tilec"] = types.SimpleNamespace(jit=lambda function: function, forall=forall)
sys.modules["triton"] = sys.modules["triton.language"] = mock.Mock()
sys.modules["scipy"] = sys.modules["scipy.special"] = types.SimpleNamespace(erf=erf)


def generate(text, random):
    """`fp32[3,4]` is random, `i32[5]<7` has integers from 0 below 7, and anything else is a Python literal."""
    match = re.fullmatch(r"(\w+)\[([\d,]*)\](?:<(\d+))?", text)
    if not match:
        return eval(text)
    dtype, shape = np.dtype(DTYPES[match[1]]), [int(size) for size in match[2].split(",") if size]
    if dtype.kind == "f" and not match[3]:
        return np.asarray(random.standard_normal(shape), dtype)
    low, high = (0, int(match[3])) if match[3] else {"b": (0, 2), "u": (0, 200), "i": (-100, 100)}[dtype.kind]
    return np.asarray(random.integers(low, high, shape), dtype)


def encode(value):
    array = np.asarray(value)
    return {"dtype": NAMES[array.dtype.name], "shape": array.shape, "bytes": base64.b64encode(array.tobytes()).decode()}


def run(source, texts):
    random = np.random.default_rng(0)
    args = {name: generate(text, random) for name, text in texts.items()}
    arrays = {name: value for name, value in args.items() if isinstance(value, np.ndarray)}
    given = {name: encode(value) if name in arrays else value for name, value in args.items()}
    scope = {}
    exec(source, scope)
    result = scope["f"](**args)
    results = [] if result is None else result if isinstance(result, (tuple, list)) else [result]
    return {
        "given": given,
        "after": {name: encode(array) for name, array in arrays.items()},
        "results": [encode(each) for each in results],
    }


np.seterr(all="ignore")
json.dump([run(**case) for case in json.load(sys.stdin)], sys.stdout)
