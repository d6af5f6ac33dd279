"""Gathers the parts of a recording, which this process and its workers leave in a folder."""

from __future__ import annotations

import atexit
import os
import shutil
import subprocess
import tempfile

from . import bridge, node


def record_until_exit(file: str) -> str:
    """Gives the folder. A worker that is asked for the same file as its parent adds to the parent's."""
    if os.environ.get("TILEC_RECORDING") == file:
        return os.environ["TILEC_RECORDING_PARTS"]
    os.environ["TILEC_RECORDING"] = file
    parts = tempfile.mkdtemp(prefix="tilec-")
    atexit.register(_gather, parts, file, os.getpid())
    return parts


def _gather(parts: str, file: str, owner: int) -> None:
    if os.getpid() == owner:
        bridge.close()
        subprocess.run(node.command_line("python-recording", parts, file), check=False)
        shutil.rmtree(parts)
