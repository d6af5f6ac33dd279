"""Calls a generated function under real NumPy. Its arguments come in, and its arrays go out, as JSON."""

import base64
import itertools
import json
import sys
import types
from collections.abc import Iterable
from typing import Any

import numpy as np


def forall(*sizes: int) -> Iterable[Any]:
    return range(sizes[0]) if len(sizes) == 1 else itertools.product(*map(range, sizes))


def decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return np.frombuffer(base64.b64decode(value["bytes"]), value["dtype"]).reshape(value["shape"]).copy()


def encode(array: Any) -> dict[str, Any]:
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": base64.b64encode(array.tobytes()).decode()}


def main() -> None:
    request = json.load(sys.stdin)
    tilec = sys.modules["tilec"] = types.ModuleType("tilec")
    vars(tilec).update(jit=lambda function: function, forall=forall)
    names: dict[str, Any] = {}
    exec(request["source"], names)
    args = {name: decode(value) for name, value in request["args"].items()}
    with np.errstate(all="ignore"):
        results = names["kernel"](**args) or ()
    arrays = {name: value for name, value in args.items() if isinstance(value, np.ndarray)}
    arrays |= {f"result{index}": result for index, result in enumerate(results)}
    json.dump({name: encode(array) for name, array in arrays.items()}, sys.stdout)


main()
