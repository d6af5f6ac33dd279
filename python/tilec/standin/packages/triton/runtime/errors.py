"""Programs catch these. tilec raises none of them."""

from tilec.errors import TilecError


class OutOfResources(TilecError):
    pass


class InterpreterError(TilecError):
    pass


class PTXASError(TilecError):
    pass
