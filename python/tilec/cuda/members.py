"""What code outside PyTorch finds in `torch.cuda` and `torch.accelerator`."""

from __future__ import annotations

import zlib
from typing import Any

import torch

from . import queries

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


def cuda_members() -> dict[str, Any]:
    generator = torch.default_generator
    return {
        **{name: getattr(queries, name) for name in queries.__all__},
        **{f"{name}Tensor": getattr(torch, f"{name}Tensor") for name in _LEGACY_TYPES},
        "default_generators": (_Philox(),),
        "manual_seed": generator.manual_seed,
        "manual_seed_all": generator.manual_seed,
        "initial_seed": generator.initial_seed,
        "get_rng_state": lambda device=None: generator.get_state(),
        "set_rng_state": lambda new_state, device=None: generator.set_state(new_state),
        "get_rng_state_all": lambda: [generator.get_state()],
        "set_rng_state_all": lambda new_states: generator.set_state(new_states[0]),
    }


def accelerator_members() -> dict[str, Any]:
    shared = ("is_available", "device_count", "synchronize", "current_stream", "set_stream", "empty_cache")
    return {
        **{name: getattr(queries, name) for name in shared},
        "current_accelerator": lambda check_available=False: torch.device("cuda"),
        "current_device_index": queries.current_device,
        "set_device_index": queries.set_device,
        "device_index": queries.device,
    }
