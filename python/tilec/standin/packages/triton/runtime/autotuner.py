from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tilec.errors import CompileError
from tilec.source import plain_function
from tilec.tuning import quicken

from .. import testing
from .errors import AutotunerError
from .errors import OutOfResources as OutOfResources
from .jit import JITFunction as JITFunction
from .jit import KernelInterface

Arguments = dict[str, Any]
_OPTIONS = ("num_warps", "num_ctas", "num_stages", "maxnreg")


@dataclass
class Config:
    kwargs: Arguments
    num_warps: int = 4
    num_stages: int = 3
    num_ctas: int = 1
    maxnreg: int | None = None
    pre_hook: Callable[[Arguments], Any] | None = None
    ir_override: str | None = None

    def all_kwargs(self) -> Arguments:
        return {**self.kwargs, **{name: getattr(self, name) for name in _OPTIONS if getattr(self, name) is not None}}

    def __hash__(self) -> int:
        return hash(frozenset(self.all_kwargs().items()))

    def __str__(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.all_kwargs().items())


class Autotuner(KernelInterface[Any]):
    def __init__(
        self,
        fn: Any,
        arg_names: Sequence[str],
        configs: Sequence[Config],
        key: Sequence[str],
        reset_to_zero: Iterable[str] | None = None,
        restore_value: Iterable[str] | None = None,
        pre_hook: Callable[..., Any] | None = None,
        post_hook: Callable[..., Any] | None = None,
        prune_configs_by: Mapping[str, Any] | None = None,
        *_timing: Any,
        **_more_timing: Any,
    ) -> None:
        self.fn = fn
        self.base_fn = plain_function(fn)
        self.arg_names = arg_names
        self.configs = list(configs) or [Config({})]
        self.keys = key
        self.reset_to_zero = list(reset_to_zero or ())
        self.restore_value = list(restore_value or ())
        self.user_defined_pre_hook, self.user_defined_post_hook = pre_hook is not None, post_hook is not None
        self.pre_hook = pre_hook or self._reset
        self.post_hook = post_hook or self._restore
        pruning = prune_configs_by or {}
        self.early_config_prune = pruning.get("early_config_prune")
        self.perf_model = pruning.get("perf_model")
        self.configs_top_k = pruning.get("top_k", 1.0)
        self.cache: dict[tuple[Any, ...], Config] = {}
        self.cache_results = False
        self.configs_timings: dict[Config, list[float]] = {}
        self.do_bench = testing.do_bench
        #: The positional arguments of the launch in progress, by name.
        self.nargs: Arguments = {}
        self._saved: Arguments = {}

    def run(self, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        self.nargs = dict(zip(self.arg_names, args))
        try:
            config = self.best_config = self.configs[0] if len(self.configs) == 1 else self._config_for(kwargs)
            return self._run_with(config, kwargs)
        finally:
            self.nargs = {}

    def warmup(self, *args: Any, **kwargs: Any) -> list[Any]:
        self.nargs = dict(zip(self.arg_names, args))
        return [self.fn.warmup(*args, **kwargs, **config.all_kwargs()) for config in self.prune_configs(kwargs)]

    def prune_configs(self, kwargs: Arguments) -> list[Config]:
        configs = self.configs
        if self.early_config_prune:
            configs = list(self.early_config_prune(configs, self.nargs, **kwargs))
        if not configs:
            raise AutotunerError("early_config_prune has left no config")
        count = self.configs_top_k
        count = max(int(count * len(self.configs)), 1) if isinstance(count, float) else count
        model = self.perf_model
        if model is None or len(configs) <= count:
            return configs
        return sorted(configs, key=lambda config: model(**self.nargs, **kwargs, **config.all_kwargs()))[:count]

    def _config_for(self, kwargs: Arguments) -> Config:
        given = {**self.nargs, **kwargs}
        types = [str(value.dtype) for value in given.values() if hasattr(value, "dtype")]
        key = (*(given[name] for name in self.keys if name in given), *types)
        if key not in self.cache:
            self.configs_timings = {each: self._bench(config=each, **kwargs) for each in self.prune_configs(kwargs)}
            self.cache[key] = min(self.configs_timings, key=self.configs_timings.__getitem__)
            self.pre_hook({**given, **self.cache[key].all_kwargs()}, reset_only=True)
        return self.cache[key]

    def _run_with(self, config: Config, kwargs: Arguments) -> Any:
        __tracebackhide__ = True
        if config.pre_hook:
            config.pre_hook({**self.nargs, **kwargs, **config.all_kwargs()})
        return self.fn.run(*self.nargs.values(), **kwargs, **config.all_kwargs())

    def _bench(self, *_args: Any, config: Config, **kwargs: Any) -> list[float]:
        """The median time, and then a low and a high one."""
        given = {**self.nargs, **kwargs, **config.all_kwargs()}

        def trial() -> None:
            self.pre_hook(given)
            self._run_with(config, kwargs)
            self.post_hook(given, exception=None)

        try:
            return self.do_bench(trial, quantiles=(0.5, 0.2, 0.8))
        except CompileError as error:
            self.post_hook(given, exception=error)
            return [math.inf] * 3

    def _reset(self, given: Arguments, reset_only: bool = False) -> None:
        for name in self.reset_to_zero:
            if given[name] is not None:
                _data(given[name])[...] = 0
        if not reset_only:
            self._saved = {name: copy.deepcopy(_data(given[name])) for name in self.restore_value}

    def _restore(self, given: Arguments, exception: BaseException | None) -> None:
        for name, saved in self._saved.items():
            _data(given[name])[...] = saved
        self._saved = {}


quicken(Autotuner)


def _data(array: Any) -> Any:
    """A tensor apart from its gradient, or an array of NumPy's."""
    return array.detach() if hasattr(array, "detach") else array


class Heuristics(KernelInterface[Any]):
    def __init__(self, fn: Any, arg_names: Sequence[str], values: Mapping[str, Callable[[Arguments], Any]]) -> None:
        self.fn = fn
        self.arg_names = arg_names
        self.values = values

    def run(self, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        positional = dict(zip(self.arg_names, args))
        for name, rule in self.values.items():
            kwargs[name] = rule({**positional, **kwargs})
        return self.fn.run(*args, **kwargs)


def autotune(
    configs: Sequence[Config], key: Sequence[str], prune_configs_by: Any = None, *args: Any, **kwargs: Any
) -> Callable[[Any], Autotuner]:
    kwargs.update(zip(("reset_to_zero", "restore_value", "pre_hook", "post_hook"), args))
    return lambda fn: Autotuner(fn, fn.arg_names, configs, key, prune_configs_by=prune_configs_by, **kwargs)


def heuristics(values: Mapping[str, Callable[[Arguments], Any]]) -> Callable[[Any], Heuristics]:
    return lambda fn: Heuristics(fn, fn.arg_names, values)
