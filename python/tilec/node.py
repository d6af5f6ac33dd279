"""Starts the compiler, which runs in Node."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from .errors import TilecError

_PACKAGE = Path(__file__).resolve().parent
#: The npm package: inside this one in a wheel, and otherwise around it.
_COMPILER = _PACKAGE / "compiler" if (_PACKAGE / "compiler").is_dir() else _PACKAGE.parent.parent
#: Messages up to this size take one system call.
_BUFFER_BYTES = 1 << 16
_SOCKET_BYTES = 1 << 22


def command_line(*words: str) -> list[str]:
    """`tilec WORD...`"""
    wanted = os.environ.get("TILEC_NODE") or "node"
    node = shutil.which(wanted)
    if node is None:
        raise TilecError(
            f"tilec needs Node.js 20 or later, and '{wanted}' was not found\n"
            "  help: install it from nodejs.org, or set TILEC_NODE to its path"
        )
    return [node, str(_COMPILER / "bin" / "tilec.js"), *words]


def start(*words: str) -> tuple[subprocess.Popen[bytes], Any, Any]:
    """Starts a command that takes requests on standard input, and is told which descriptor takes its replies."""
    if sys.platform == "win32":
        # A read from a pipe cannot be interrupted here. Node shares the console, so Ctrl-C ends it, and the read.
        process = subprocess.Popen(
            command_line(*words, "--replies", "1"), bufsize=_BUFFER_BYTES, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        return process, process.stdout, process.stdin

    # Unlike a pipe, a pair of sockets lets both ends copy at once. It has no address, and only these two hold it.
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for end in (ours, theirs):
            end.setblocking(True)
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        # In a session of its own, Node does not see a Ctrl-C that is meant for the prompt.
        process = subprocess.Popen(
            command_line(*words, "--replies", "0"), stdin=theirs.fileno(), start_new_session=True
        )
        reader = open(os.dup(ours.fileno()), "rb", _BUFFER_BYTES)  # noqa: SIM115
        writer = open(os.dup(ours.fileno()), "wb", _BUFFER_BYTES)  # noqa: SIM115
    return process, reader, writer
