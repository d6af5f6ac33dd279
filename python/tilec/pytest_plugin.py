"""`pytest --tilec`"""

from __future__ import annotations

from typing import Any

import pytest

from .host import enable
from .settings import TARGETS


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilec")
    group.addoption("--tilec", action="store_true", help="run Triton kernels on tilec")
    group.addoption("--tilec-target", choices=TARGETS, help="what runs them")
    group.addoption("--tilec-check", action="store_true", default=None, help="check for stray accesses and races")
    group.addoption("--tilec-autotune", action="store_true", default=None, help="time the autotuner's configs")
    group.addoption("--tilec-record", metavar="FILE", help="list the variants that are used, for `tilec build`")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This comes before any conftest.py, which may import triton."""
    given: Any = early_config.known_args_namespace
    options = {name: getattr(given, f"tilec_{name}") for name in ("target", "check", "autotune", "record")}
    if given.tilec or any(options.values()):
        enable(**options)
