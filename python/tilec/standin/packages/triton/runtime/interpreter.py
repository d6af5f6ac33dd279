class InterpretedFunction:
    """Programs ask whether a kernel is one. None is."""
