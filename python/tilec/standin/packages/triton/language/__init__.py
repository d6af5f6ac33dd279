from tilec.standin.names import names_of

from . import core
from .core import *  # noqa: F403

__getattr__ = names_of(__name__)
