import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BYTES_PER_ELEMENT } from "../src/abi/types.js";
import { encodeNpy } from "../src/runtime/files/npy.js";
import { TOLERANCE } from "./compare.js";
import { initialBytes, type Memory, parameterTypeIn, type Sample } from "./sample.js";

/** Writes a conformance case, in which the interpreter's results are the expected ones, for real Triton to check. */
export function writeTritonCase(folder: string, sample: Sample, expected: Memory): void {
  mkdirSync(folder, { recursive: true });
  const writeArray = (file: string, name: string, whole: Uint8Array): string => {
    const { dtype, guard, length } = sample.allocations[name];
    const bytes = whole.subarray(guard * BYTES_PER_ELEMENT[dtype]);
    writeFileSync(join(folder, file), encodeNpy({ dtype, shape: [length + guard], bytes }));
    return file;
  };
  const args = Object.entries(sample.args).map(([name, arg]) => {
    const type = parameterTypeIn(sample, arg);
    if (typeof arg === "number") return [name, { type, value: arg }];
    if ("value" in arg) return [name, { type, value: arg.value }];
    const allocation = sample.allocations[arg.allocation];
    if (arg.allocation !== name) return [name, { type, alias: arg.allocation }];
    const file = writeArray(`${name}.npy`, name, initialBytes(name, allocation));
    return [name, { type, file, expect: writeArray(`${name}.expected.npy`, name, expected[name]) }];
  });
  const isExact = Object.values(sample.allocations).every(({ approximate }) => !approximate);
  const description = {
    about: "A generated kernel.",
    tier: "full",
    kernel: "kernel",
    grid: sample.grid,
    args: Object.fromEntries(args),
    rtol: isExact ? 0 : TOLERANCE.relative,
    atol: isExact ? 0 : TOLERANCE.absolute,
  };
  writeFileSync(join(folder, "kernel.tk"), sample.source);
  writeFileSync(join(folder, "case.json"), `${JSON.stringify(description, null, 2)}\n`);
}
