from types import SimpleNamespace

from tilec.driver import Driver

driver = SimpleNamespace(active=Driver(), default=Driver())
