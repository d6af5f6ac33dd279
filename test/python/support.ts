import { findPython, findTriton } from "../../scripts/lib/python.mjs";
import { scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { runProgram, TILEC } from "../support/programs.js";

export const PYTHON = findPython();
export const hasTriton = machineHas.python && process.platform === "linux";

/** With a cache of compiled code for the current test alone. */
export function pythonEnvironment({ triton = false } = {}) {
  return { PYTHON, PYTHONPATH: triton ? findTriton() : "", TILEC_CACHE_DIR: scratchFolder(), OMP_NUM_THREADS: "1" };
}

/** Runs `tilec python WORD...` */
export function tilecPython(words: string[], folder: string, env = {}) {
  return runProgram(process.execPath, [TILEC, "python", ...words], folder, { ...pythonEnvironment(), ...env });
}

/** It has no use for PyTorch, which takes seconds to import. */
export const KERNEL = `
import numpy as np
import triton
import triton.language as tl

@triton.jit
def double(x_ptr, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(x_ptr + i, tl.load(x_ptr + i, i < n) * 2, i < n)

def doubled(n):
    x = np.arange(n, dtype=np.float32)
    double[(1,)](x, n, triton.next_power_of_2(n))
    return x
`;

export const PROGRAM = `${KERNEL}\nprint(doubled(3))\n`;
