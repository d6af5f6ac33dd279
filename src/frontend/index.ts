/**
 * Python source to `ttir`.
 *
 *   syntax/     text to a tree
 *   python/     evaluates the tree; modules are evaluated lazily, a name at a time
 *   lower/      the values and statements of jit functions, which emit IR as they are evaluated
 *   library/    `triton`, `tl`, `libdevice` and the bits of the host that constants need
 *   numpy/      the values and statements of functions of arrays, with `numpy` and `tilec.forall`
 *   inference/  the types of parameters, from their uses
 *   kernel/     a jit function as the driver's `Kernel`
 */
export type * from "./api.js";
export { formatConstant, parseConstant } from "./kernel/constants.js";
export { evaluateGrid, gridNames } from "./kernel/grid.js";
export { loadProgram } from "./kernel/program.js";
export { hasMember } from "./library/index.js";
export { NeedsValues } from "./numpy/trace.js";
