// Real Triton reads `ttir`. It needs no GPU: conda-forge's `triton` will do.
import { expect } from "vitest";
import { PYTHON, pythonEnvironment } from "../python/support.js";
import { scratchFolder } from "./files.js";
import { outputOf } from "./programs.js";

/** Parsing also verifies. The passes of the first two stages then show that Triton can work on what it read. */
const SCRIPT = `
import pathlib
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import make_backend

backend = make_backend(GPUTarget("cuda", 90, 32))
for path in sorted(pathlib.Path().glob("*.ttir")):
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    module = ir.parse_mlir_module(str(path), context)
    module.context = context
    options = backend.parse_options({})
    backend.make_ttgir(backend.make_ttir(module, {}, options, 90), {}, options, 90)
    print(path.name)
`;

/** Each dump is a file's name and its text. */
export function expectTritonAccepts(dumps: string[][]): void {
  const folder = scratchFolder({ ...Object.fromEntries(dumps), "check.py": SCRIPT });
  const accepted = outputOf(PYTHON, ["check.py"], folder, pythonEnvironment({ triton: true }));
  expect(accepted.trim().split(/\r?\n/)).toEqual(dumps.map(([name]) => name).sort());
}
