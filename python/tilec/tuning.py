"""Quick autotuning: tests want answers, and timing each config would cost far more than the launch itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import bridge
from .errors import CompileError


def _first_that_compiles(tuner: Any, configs: Sequence[Any], kwargs: dict[str, Any]) -> Any:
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


def quicken(autotuner: Any) -> None:
    """Changes the class, Triton's or the stand-in's, at the steps that libraries' own autotuners also go through."""
    run, prune, bench = autotuner.run, autotuner.prune_configs, autotuner._bench

    def run_in_turn(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        # A choice made here must not reach the cache that runs on a GPU read.
        self.cache_results = False
        # It keeps the arguments in the object, where another thread would replace them.
        with bridge.lock:
            return run(self, *args, **kwargs)

    def prune_to_one(self: Any, kwargs: dict[str, Any]) -> list[Any]:
        configs = prune(self, kwargs)
        return configs if bridge.settings.autotune else [_first_that_compiles(self, configs, kwargs)]

    def bench_if_asked(self: Any, *args: Any, **kwargs: Any) -> Any:
        return bench(self, *args, **kwargs) if bridge.settings.autotune else [0.0, 0.0, 0.0]

    autotuner.run, autotuner.prune_configs, autotuner._bench = run_in_turn, prune_to_one, bench_if_asked
