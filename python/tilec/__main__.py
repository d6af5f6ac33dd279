"""`python -m tilec ARG...` is `tilec python ARG...`, with this Python."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

from .errors import TilecError
from .host import enable_in_children
from .node import command_line


def main() -> int:
    try:
        command = command_line("python", *sys.argv[1:])
    except TilecError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    enable_in_children()
    environment = {**os.environ, "PYTHON": sys.executable}
    if sys.platform != "win32":
        os.execve(command[0], command, environment)
    # Ctrl-C reaches the program itself, through the console.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, env=environment)


if __name__ == "__main__":
    sys.exit(main())
