import { parseLaunch } from "../../src/tools/launch.js";
import { kernelOf } from "../jit/support.js";

/** `kernel` may be a snippet of source, and `args` is written as `NAME=VALUE NAME=VALUE`. */
export function launchOf(kernel, grid, args) {
  const pairs = args
    .split(" ")
    .filter(Boolean)
    .map((pair) => pair.split("="));
  return parseLaunch(typeof kernel === "string" ? kernelOf(kernel) : kernel, { grid, args: Object.fromEntries(pairs) });
}

/** A kernel on the arrays `x` and `out`, in which `pid` is the program and `i` is `tl.arange(0, 4)`. */
export function kernelWith(...statements) {
  const body = ["pid = tl.program_id(0)", "i = tl.arange(0, 4)", ...statements];
  return `@triton.jit\ndef k(x, out):\n${body.map((line) => `    ${line}\n`).join("")}`;
}
