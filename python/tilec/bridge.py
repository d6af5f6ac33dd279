"""The conversation with this process's compiler. `src/node/python/protocol.ts` describes the messages."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import node, pages
from .errors import CheckError, CompileError, LaunchError, StaticAssertError, TilecError
from .settings import Settings

if TYPE_CHECKING:
    from .memory import Region
    from .snapshot import Snapshot

Message = dict[str, Any]

#: By the kind that a reply names.
ERRORS: dict[str, type[TilecError]] = {
    "compile": CompileError,
    "static-assert": StaticAssertError,
    "launch": LaunchError,
    "check": CheckError,
    "other": TilecError,
}

_SECONDS_TO_END = 5
_WINDOWS_CTRL_C = 0xC000013A
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

#: Threads take turns. A launch copies in, runs and copies back within one turn.
lock = threading.RLock()
settings = Settings.inherited()
_connection: _Connection | None = None


def request(message: Message, snapshot: Snapshot | None = None, regions: Sequence[Region] = ()) -> Message:
    """Sends a request, with the kernel and the memory that it concerns, and gives the reply."""
    global _connection
    __tracebackhide__ = True
    with lock:
        if _connection is None or _connection.was_interrupted():
            _connection = _Connection()
        connection = _connection
        try:
            reply = connection.exchange(message, snapshot, regions)
        except BaseException:
            # Nothing else stops an endless kernel. Node keeps only caches, so the next request starts another.
            _connection = None
            connection.kill()
            raise
    for text in reply.get("warnings", ()):
        warnings.warn(text, RuntimeWarning, stacklevel=_depth_of_caller())
    if "error" in reply:
        raise ERRORS[reply["kind"]]("\n".join([reply["error"], *(snapshot.notes(reply["error"]) if snapshot else ())]))
    return reply


def _depth_of_caller() -> int:
    """Of the first frame outside tilec and Triton, as `warnings` counts from the function that asks."""
    for depth, (frame, _) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ("tilec", "triton"):
            return depth
    return 1


class _Connection:
    def __init__(self) -> None:
        self._process, self._reader, self._writer = node.start("python-bridge", "--parent", str(os.getpid()))
        self._known: set[str] = set()
        self._send({"settings": settings._asdict()})

    def exchange(self, message: Message, snapshot: Snapshot | None, regions: Sequence[Region]) -> Message:
        if snapshot and snapshot.digest not in self._known:
            self._send({"define": snapshot.digest, **snapshot.definition})
            self._known.add(snapshot.digest)
        self._send(message)
        try:
            for region in regions:
                self._send_region(region)
            self._writer.flush()
        except ConnectionError:
            raise self._death() from None
        while True:
            line = self._read_line()
            reply = json.loads(line.decode())
            if "print" not in reply:
                break
            print(reply["print"])
        for index, start, end in reply.get("written", ()):
            if self._reader.readinto(regions[index].bytes()[start:end]) < end - start:
                raise self._death()
        for result in reply.get("results", ()):
            result["bytes"] = bytearray(result["byteLength"])
            if self._reader.readinto(result["bytes"]) < result["byteLength"]:
                raise self._death()
        return reply

    def _send_region(self, region: Region) -> None:
        data = region.bytes()
        if len(data) >= pages.WORTHWHILE_BYTES:
            self._writer.flush()
            # Node reads all of it before it replies, and only a reply changes it.
            data = data[pages.lend(region.start, len(data), self._writer.fileno()) :]
        self._writer.write(data)

    def _read_line(self) -> bytes:
        try:
            line = self._reader.readline()
        except ConnectionError:
            line = b""
        if not line.endswith(b"\n"):
            raise self._death()
        return line

    def _send(self, message: Message) -> None:
        try:
            self._writer.write(f"{_encode(message)}\n".encode())
        except ConnectionError:
            raise self._death() from None

    def _death(self) -> TilecError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        status = self._process.returncode or 0
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        return TilecError(
            f"tilec's Node process {how}\n"
            "  help: it needs Node.js 20 or later, and may have run out of memory; the next launch starts another"
        )

    def was_interrupted(self) -> bool:
        return sys.platform == "win32" and self._process.poll() == _WINDOWS_CTRL_C

    def close(self) -> None:
        """Node ends by itself when its input does, once its caches are on disk."""
        self.drop_pipes()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self.drop_pipes()

    def drop_pipes(self) -> None:
        # Closing the buffers would send what an interrupted request left in them.
        self._writer.raw.close()
        self._reader.raw.close()


@atexit.register
def close() -> None:
    global _connection
    connection, _connection = _connection, None
    if connection is None:
        return
    # A daemon thread may be in the middle of a launch.
    if lock.acquire(blocking=False):
        connection.close()
        lock.release()
    else:
        connection.kill()


def follow_settings() -> None:
    global settings
    with lock:
        if settings != Settings.inherited():
            close()
            settings = Settings.inherited()


_parents_connections: list[_Connection] = []


def _leave_to_parent() -> None:
    global _connection, lock
    lock = threading.RLock()
    if _connection:
        _connection.drop_pipes()
        # Collecting it would take locks that another thread of the parent may have held.
        _parents_connections.append(_connection)
    _connection = None


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_to_parent)
