from tilec.errors import TilecError

TritonError = TilecError
