from . import tensor_descriptor
