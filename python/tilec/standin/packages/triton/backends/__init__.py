from types import SimpleNamespace

from tilec.driver import Driver

from . import compiler

backends = {"nvidia": SimpleNamespace(driver=Driver, compiler=None)}
