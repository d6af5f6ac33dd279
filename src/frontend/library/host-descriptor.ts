import { natives } from "../python/calls.js";
import { PyObject, type PyValue, Unknown } from "../python/values.js";

/** A `TensorDescriptor` as the `pre_hook` of a config sees it, which may give it the shape of its blocks. */
export class HostDescriptor extends PyObject {
  readonly description = "a tensor descriptor";

  constructor(public blockShape: PyValue) {
    super();
  }

  override attribute(name: string): PyValue {
    return name === "block_shape" ? this.blockShape : new Unknown("the arguments are not known yet");
  }

  override setAttribute(name: string, value: PyValue): void {
    if (name === "block_shape") this.blockShape = value;
  }
}

/** `triton.tools.tensor_descriptor`. */
export const DESCRIPTOR_MODULE = natives("", {
  "TensorDescriptor(*args, **kwargs)": () => new Unknown("only the host can make a descriptor"),
});
