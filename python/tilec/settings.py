"""The options of a run. They live in the environment, so that worker processes have them too."""

from __future__ import annotations

import os
from typing import NamedTuple

TARGETS = ("auto", "wasm", "webgpu", "interp")


class Settings(NamedTuple):
    target: str = "auto"
    check: bool = False
    autotune: bool = False
    #: Zero is one for each core.
    threads: int = 0
    #: Where each process notes what it launches, for a recording.
    notes: str = ""

    @classmethod
    def inherited(cls) -> Settings:
        read = os.environ.get
        return cls(
            target=read("TILEC_TARGET") or "auto",
            check=read("TILEC_CHECK") == "1",
            autotune=read("TILEC_AUTOTUNE") == "1",
            threads=int(read("TILEC_THREADS") or 0),
            notes=read("TILEC_RECORDING_NOTES", ""),
        )

    def export(self) -> None:
        os.environ.update(
            TILEC_TARGET=self.target,
            TILEC_CHECK=str(int(self.check)),
            TILEC_AUTOTUNE=str(int(self.autotune)),
            TILEC_THREADS=str(self.threads),
            TILEC_RECORDING_NOTES=self.notes,
        )
