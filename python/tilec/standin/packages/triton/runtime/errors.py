"""Programs catch these."""

from tilec.errors import TilecError


class OutOfResources(TilecError):
    pass


class InterpreterError(TilecError):
    pass


class PTXASError(TilecError):
    pass


class AutotunerError(TilecError):
    pass
