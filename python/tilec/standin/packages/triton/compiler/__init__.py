from .compiler import CompiledKernel, compile
from .errors import CompilationError
