"""`kernel[grid](...)`, for a jit function of real Triton or of the stand-in."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from . import bridge
from .addresses import find_addresses
from .arguments import Encoder, identity
from .constants import unwrap
from .driver import TARGET
from .memory import Array, lay_out, lay_out_apart
from .recording import occasion_of
from .snapshot import Snapshot, takes_constexpr

#: What Triton's back ends take beside the arguments. Only `num_warps` means anything to tilec.
OPTIONS = frozenset(
    """
    num_warps num_stages num_ctas maxnreg debug enable_fp_fusion enable_reflect_ftz sanitize_overflow extern_libs
    launch_cooperative_grid launch_pdl cluster_dims ptx_version ptx_options ir_override instrumentation_mode arch
    num_buffers_warp_spec num_consumer_groups reg_dec_producer reg_inc_consumer default_dot_input_precision
    max_num_imprecise_acc_default waves_per_eu matrix_instr_nonkdim kpack schedule_hint allow_flush_denorm grf_mode
    """.split()
)
_SNAPSHOTS_KEPT = 64
#: Copying this much of a storage for nothing takes about as long as asking what a launch can reach.
_SLACK_BYTES = 1 << 18
_REACHES_KEPT = 1024
#: By the question that was asked.
_reaches: dict[str, list[dict[str, int]]] = {}


def run(jit: Any, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> CompiledKernel:
    """Stands in for `JITFunction.run`."""
    __tracebackhide__ = True
    for hook in getattr(jit, "pre_run_hooks", ()):
        hook(*args, **kwargs)
    return kernel_of(jit).launch(None if warmup else grid, args, kwargs)


def kernel_of(jit: Any) -> Kernel:
    kernel = vars(jit).get("_tilec_kernel")
    if kernel is None or kernel.jit is not jit:
        kernel = jit._tilec_kernel = Kernel(jit)
    return kernel


class Kernel:
    def __init__(self, jit: Any) -> None:
        self.jit = jit
        self.name: str = jit.fn.__name__
        parameters = inspect.signature(jit.fn).parameters
        self.names = list(parameters)
        self.constexprs = {name for name, given in parameters.items() if takes_constexpr(given, jit.fn)}
        self._name_set = set(parameters)
        self._defaults = {name: given.default for name, given in parameters.items() if given.default is not given.empty}
        self._snapshots: dict[Any, Snapshot] = {}

    def __reduce__(self) -> Any:
        """A copy of the jit function makes its own."""
        return type(None), ()

    def launch(self, grid: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> CompiledKernel:
        """With no grid, it only compiles."""
        __tracebackhide__ = True
        values = self._bind(args, kwargs)
        sizes = None if grid is None else self._sizes(grid(values) if callable(grid) else grid)
        encoder = Encoder()
        wire = self.encode(values, encoder)
        if kwargs.get("num_warps") is not None:
            wire.setdefault("num_warps", encoder.constant(kwargs["num_warps"]))
        snapshot = self.snapshot(encoder.undefined)
        addresses = find_addresses(encoder) if snapshot.makes_pointers else None
        # A check needs whole storages, to tell what is outside them.
        if sizes and any(array.slack > _SLACK_BYTES for array in encoder.arrays) and not bridge.settings.check:
            _narrow(encoder.arrays, snapshot, wire, sizes)
        regions = lay_out(encoder.arrays + addresses.targets if addresses else encoder.arrays)
        message = {"kernel": snapshot.digest, "args": wire, "regions": [region.wire() for region in regions]}
        if addresses:
            message["addresses"] = addresses.wire()
        request = {"launch": sizes, **message}
        if bridge.settings.notes:
            request["occasion"] = occasion_of(
                {name: values[name] for name in self.names if name not in self.constexprs}
            )
        bridge.request(request, snapshot, regions if sizes else ())
        return CompiledKernel(self, snapshot, message, {name: values[name] for name in self.constexprs}, kwargs)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        __tracebackhide__ = True
        if len(args) > len(self.names):
            raise TypeError(f"{self.name}() takes {len(self.names)} arguments, but {len(args)} were given")
        values = dict(zip(self.names, args))
        for name, value in kwargs.items():
            if name in values:
                raise TypeError(f"{self.name}() got multiple values for argument '{name}'")
            if name in self._name_set:
                values[name] = value
            elif name not in OPTIONS:
                raise TypeError(f"{self.name}() got an unexpected keyword argument '{name}'")
        if len(values) < len(self.names):
            values = {**self._defaults, **values}
            if missing := [name for name in self.names if name not in values]:
                raise TypeError(f"{self.name}() is missing the arguments {', '.join(map(repr, missing))}")
        return values

    def _sizes(self, grid: Any) -> list[int]:
        __tracebackhide__ = True
        try:
            return [operator.index(unwrap(size)) for size in grid] or [operator.index(grid)]
        except TypeError:
            raise TypeError(f"the grid of {self.name} must be a tuple of integers, not {grid!r}") from None

    def encode(self, values: Mapping[str, Any], encoder: Encoder) -> dict[str, Any]:
        __tracebackhide__ = True
        wire: dict[str, Any] = {}
        for name, value in values.items():
            try:
                wire[name] = encoder.constant(value) if name in self.constexprs else encoder.argument(value)
            except (TypeError, OverflowError) as error:
                raise type(error)(f"argument '{name}' of {self.name}: {error}") from None
        return wire

    def snapshot(self, undefined: list[tuple[Any, dict[str, str]]]) -> Snapshot:
        """Also gives those constants their names."""
        constants = [value for value, _ in undefined]
        key = identity(constants) if constants else None
        snapshot = self._snapshots.get(key)
        if snapshot is None or not snapshot.is_current():
            if len(self._snapshots) >= _SNAPSHOTS_KEPT:
                self._snapshots.clear()
            snapshot = self._snapshots[key] = Snapshot(self.jit, constants)
        for (_, wire), name in zip(undefined, snapshot.constant_names):
            wire["python"] = name
        return snapshot


def _narrow(arrays: list[Array], snapshot: Snapshot, wire: dict[str, Any], grid: list[int]) -> None:
    """Leaves out what the launch cannot reach of each storage."""
    __tracebackhide__ = True
    message = {"reach": grid, "kernel": snapshot.digest, "args": wire, "regions": lay_out_apart(arrays)}
    key = repr(message)
    if (extents := _reaches.get(key)) is None:
        if len(_reaches) >= _REACHES_KEPT:
            _reaches.clear()
        extents = _reaches[key] = bridge.request(message, snapshot)["reach"] or []
    for array, extent in zip(arrays, extents):
        array.narrow(**extent)


class CompiledKernel:
    """What a launch or a warm-up returns. Launchers divide by its figures, so none of them is zero."""

    n_regs = 32
    n_spills = 0
    n_max_threads = 1024

    def __init__(
        self,
        kernel: Kernel,
        snapshot: Snapshot,
        message: bridge.Message,
        constexprs: dict[str, Any],
        kwargs: dict[str, Any],
    ) -> None:
        self._kernel = kernel
        self._constexprs = constexprs
        self._options = {name: kwargs[name] for name in OPTIONS.intersection(kwargs)}
        self.name = kernel.name
        self.hash = snapshot.digest
        self.asm = Stages(snapshot, message)

    @property
    def metadata(self) -> SimpleNamespace:
        defaults = {"num_warps": 4, "num_stages": 3, "num_ctas": 1}
        return SimpleNamespace(name=self.name, target=TARGET, shared=1024, **{**defaults, **self._options})

    def _init_handles(self) -> None:
        """There is nothing to load, but launchers call this before they read `n_regs`."""

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        def launch(*args: Any, stream: Any = None) -> None:
            # Up to Triton 3.2, the constexprs were left out here.
            names = self._kernel.names
            if len(args) < len(names):
                names = [name for name in names if name not in self._constexprs]
            self._kernel.launch(grid, (), {**self._options, **dict(zip(names, args)), **self._constexprs})

        return launch


class Stages(Mapping[str, str]):
    """The kernel as text at each of tilec's stages, compiled when it is asked for."""

    _NAMES = ("ttir", "views", "layout", "vector", "low", "wat", "wgsl")

    def __init__(self, snapshot: Snapshot, message: bridge.Message) -> None:
        self._snapshot = snapshot
        self._message = message

    def __getitem__(self, stage: str) -> str:
        if stage not in self._NAMES:
            raise KeyError(f"tilec has no stage '{stage}'; it has {', '.join(self._NAMES)}")
        return bridge.request({"emit": stage, **self._message}, self._snapshot)["text"]

    def __contains__(self, stage: object) -> bool:
        return stage in self._NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(self._NAMES)

    def __len__(self) -> int:
        return len(self._NAMES)
