from . import compiler
