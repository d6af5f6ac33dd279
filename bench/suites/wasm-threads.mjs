// Two threads beside one.
import { timeOnWasm } from "./wasm.mjs";

export const title = "Speed-up of two threads over one";
export const names = ["add_small", "gelu", "matmul", "attention"];

const TURNS = 3;

/** A busy neighbour slows either side for seconds at a time, so they take turns and each keeps its best. */
export async function measure(name, { portable }) {
  const [one, two] = [[], []];
  for (let turn = 0; turn < TURNS; turn++) {
    one.push(await timeOnWasm(name, { threads: 1, portable }));
    two.push(await timeOnWasm(name, { threads: 2, portable }));
  }
  const best = (runs) => runs.toSorted((a, b) => a.ms - b.ms)[0];
  return { ...best(two), baseline: "one thread", baselineMs: best(one).ms };
}
