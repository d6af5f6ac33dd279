"""Quick autotuning: tests want answers, and timing each config would cost far more than the launch itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .errors import CompileError


def first_that_compiles(tuner: Any, configs: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """As in Triton, a config may rule itself out. If they all do, the launch reports the fault of the first."""
    for config in configs:
        given = {**tuner.nargs, **kwargs, **config.all_kwargs(), "warmup": True}
        if config.pre_hook:
            config.pre_hook(given)
        try:
            tuner.fn.run(**given)
        except CompileError:
            continue
        return config
    return configs[0]
