"""What code outside PyTorch finds in `torch.cuda` and `torch.accelerator`."""

from __future__ import annotations

import importlib
import zlib
from typing import Any

import torch

from . import queries
from .callers import is_called_by_torch, show_outside_torch

_LEGACY_TYPES = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")


class _Philox:
    """CUDA's generator, from which launchers take a seed and an offset for `tl.rand`. It follows the CPU's."""

    def __getattr__(self, name: str) -> Any:
        return getattr(torch.default_generator, name)

    def get_offset(self) -> int:
        return zlib.crc32(bytes(torch.default_generator.get_state().tolist())) << 24

    def set_offset(self, _offset: int) -> None:
        """A launcher sets it past the numbers that it has used, and any step of the CPU's generator does as well."""
        torch.rand(1)

    def get_state(self) -> Any:
        words = self.initial_seed().to_bytes(8, "little") + self.get_offset().to_bytes(8, "little")
        return torch.tensor(list(words), dtype=torch.uint8)

    def set_state(self, state: Any) -> None:
        self.set_offset(int(state.view(torch.int64)[1]))


def install() -> None:
    generator = torch.default_generator
    random = {
        "manual_seed": generator.manual_seed,
        "manual_seed_all": generator.manual_seed,
        "initial_seed": generator.initial_seed,
        "get_rng_state": lambda device=None: generator.get_state(),
        "set_rng_state": lambda new_state, device=None: generator.set_state(new_state),
        "get_rng_state_all": lambda: [generator.get_state()],
        "set_rng_state_all": lambda new_states: generator.set_state(new_states[0]),
    }
    # `torch.random.fork_rng` passes on the devices that its caller names.
    torch.cuda.get_rng_state, torch.cuda.set_rng_state = random["get_rng_state"], random["set_rng_state"]
    answers = {name: getattr(queries, name) for name in queries.__all__}
    types = {f"{name}Tensor": getattr(torch, f"{name}Tensor") for name in _LEGACY_TYPES}
    show_outside_torch(torch.cuda, {**answers, **types, **random, "default_generators": (_Philox(),)})
    show_outside_torch(torch.cuda.random, random)
    show_outside_torch(torch.cuda.memory, {name: answer for name, answer in answers.items() if "memory" in name})
    show_outside_torch(torch.version, {"cuda": queries.CUDA_VERSION, "hip": None})
    show_outside_torch(importlib.import_module("torch.utils._triton"), {"has_triton": queries.is_available})
    if hasattr(torch, "accelerator"):
        show_outside_torch(torch.accelerator, _accelerator_members())
    if hasattr(torch, "get_device_module"):
        module_of = torch.get_device_module
        torch.get_device_module = lambda device=None: module_of(device if is_called_by_torch() else device or "cuda")


def _accelerator_members() -> dict[str, Any]:
    shared = ("is_available", "device_count", "synchronize", "current_stream", "set_stream", "empty_cache")
    return {
        **{name: getattr(queries, name) for name in shared},
        "current_accelerator": lambda check_available=False: torch.device("cuda"),
        "current_device_index": queries.current_device,
        "set_device_index": queries.set_device,
        "device_index": queries.device,
    }
