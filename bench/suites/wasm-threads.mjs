// Two threads beside one.
import { timeOnWasm } from "./wasm.mjs";

export const title = "Speed-up of two threads over one";
export const names = ["add_small", "gelu", "matmul", "attention"];

export async function measure(name, { portable }) {
  const { ms: baselineMs } = await timeOnWasm(name, { threads: 1, portable });
  return { ...(await timeOnWasm(name, { threads: 2, portable })), baseline: "one thread", baselineMs };
}
