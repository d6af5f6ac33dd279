import { execFileSync } from "node:child_process";
import { BYTES_PER_ELEMENT, type DType } from "../src/abi/types.js";
import { typeText } from "./generate/types.js";
import { expectResult, initialBytes, type Memory, resultsOf, type Sample } from "./sample.js";

interface Encoded {
  readonly dtype: string;
  readonly shape?: readonly number[];
  readonly bytes: string;
}

const nameOf = (dtype: DType): string => (dtype === "i1" ? "bool" : typeText(dtype).replace("tl.", ""));

/** Calls a function of arrays in `$PYTHON`, from the project's root. */
export function runInNumpy(sample: Sample): Memory {
  const memory: Record<string, Uint8Array> = {};
  const inside: Record<string, Uint8Array> = {};
  const args: Record<string, unknown> = { ...sample.args };
  for (const [name, allocation] of Object.entries(sample.allocations)) {
    const { dtype, shape, guard, length } = allocation;
    memory[name] = initialBytes(name, allocation);
    inside[name] = memory[name].subarray(guard * BYTES_PER_ELEMENT[dtype], (guard + length) * BYTES_PER_ELEMENT[dtype]);
    args[name] = { dtype: nameOf(dtype), shape, bytes: Buffer.from(inside[name]).toString("base64") };
  }
  const answer = execFileSync(process.env.PYTHON ?? "python3", ["fuzz/numpy_judge.py"], {
    input: JSON.stringify({ source: sample.source, args }),
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });
  const arrays: Record<string, Encoded> = JSON.parse(answer);
  const bytesOf = (name: string): Uint8Array => new Uint8Array(Buffer.from(arrays[name].bytes, "base64"));
  for (const name in inside) inside[name].set(bytesOf(name));
  for (const [name, { dtype, shape }] of Object.entries(resultsOf(sample))) {
    expectResult(name, arrays[name], { dtype: nameOf(dtype), shape });
    memory[name] = bytesOf(name);
  }
  return memory;
}
