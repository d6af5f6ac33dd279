"""Turns tilec on in this process."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from typing import Any

from . import standin
from .imports import after_import
from .settings import TARGETS, Settings

BOOT_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot")


def enable(
    *,
    target: str | None = None,
    check: bool | None = None,
    autotune: bool | None = None,
    record: str | os.PathLike[str] | None = None,
) -> None:
    """Runs every later `kernel[grid](...)` on tilec, in this process and in the Pythons that it starts.

    An option that is left out keeps its value. `record` names a recording to write when this process ends.
    """
    if target is not None and target not in TARGETS:
        raise ValueError(f"there is no target {target!r}; the targets are {', '.join(TARGETS)}")
    changes: dict[str, Any] = {"target": target, "check": check, "autotune": autotune}
    if record is not None:
        from .recording import record_until_exit

        changes["notes"] = record_until_exit(os.path.abspath(record))
    Settings.inherited()._replace(**{name: value for name, value in changes.items() if value is not None}).export()

    enable_in_children()
    if "tilec.bridge" in sys.modules:
        sys.modules["tilec.bridge"].follow_settings()
    install()


def enable_in_children() -> None:
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if BOOT_FOLDER not in folders:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [BOOT_FOLDER, *folders]))


@functools.cache
def install() -> None:
    # torch.compile would hand the kernels to Triton's own compiler.
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")
    standin.offer()
    after_import("torch", lambda: importlib.import_module("tilec.cuda").map_to_cpu())
    after_import("triton", lambda: importlib.import_module("tilec.takeover").take_over_triton())
