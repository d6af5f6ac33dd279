/**
 * Up to `views` both targets share one module, which ahead of time is right for any overlap. WebGPU cannot bind a
 * written buffer twice, so from here on only those arrays overlap whose parameters say so.
 *   before:  module attributes {tilec.anyOverlap = true}
 *   after:   module
 */
import { definePass } from "../../../ir/index.js";

export const trustSignature = definePass(
  "gpu-trust-signature",
  "Takes arrays to be apart unless they are declared to overlap.",
  (module) => {
    module.attrs = { ...module.attrs, anyOverlap: undefined };
  },
);
