"""What a recording needs of Python. `src/node/python/recording.ts` makes it."""

from __future__ import annotations

import atexit
import numbers
import os
import shutil
import tempfile
from collections.abc import Mapping
from typing import Any

from . import bridge
from .constants import spell


def record_until_exit(file: str) -> str:
    """Gives the folder for the notes. A worker that is asked for the same file as its parent adds to the parent's."""
    if os.environ.get("TILEC_RECORDING") == file:
        return os.environ["TILEC_RECORDING_NOTES"]
    bridge.request({"record": file})
    os.environ["TILEC_RECORDING"] = file
    notes = tempfile.mkdtemp(prefix="tilec-")
    atexit.register(_save, notes, file, os.getpid())
    return notes


def _save(notes: str, file: str, owner: int) -> None:
    if os.getpid() == owner:
        bridge.request({"record": file, "notes": notes})
        shutil.rmtree(notes)


def occasion_of(arguments: Mapping[str, Any]) -> dict[str, str]:
    """What heuristics and an autotuner's key may have read: the scalars, and the shape of each array."""
    return {
        name: str(spell(value if isinstance(value, numbers.Real) else tuple(value.shape)))
        for name, value in arguments.items()
        if isinstance(value, numbers.Real) or (hasattr(value, "dtype") and hasattr(value, "shape"))
    }
