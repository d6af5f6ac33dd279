"""On Linux, hands pages of memory to a socket by reference, so that the reader's copy is the only one."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys

#: Less than this is copied within the caches, which is faster.
WORTHWHILE_BYTES = 1 << 22
#: The largest pipe that any user may have, unless the system says otherwise.
_PIPE_BYTES = 1 << 20


def lend(address: int, length: int, socket: int) -> int:
    """Says how many bytes went, which is none where the system refuses. They must not change until they are read."""
    if sys.platform != "linux" or sys.version_info < (3, 10):
        return 0
    import fcntl

    vmsplice, sent = ctypes.CDLL(None).vmsplice, 0
    with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
        outlet, inlet = os.pipe()
        cleanup.callback(os.close, outlet)
        cleanup.callback(os.close, inlet)
        fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        while sent < length:
            stretch = (ctypes.c_size_t * 2)(address + sent, length - sent)
            end = sent + vmsplice(inlet, stretch, ctypes.c_size_t(1), 0)
            if end <= sent:
                break
            while sent < end:
                sent += os.splice(outlet, socket, end - sent)
    return sent
