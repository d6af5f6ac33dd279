import { defineOp } from "../definition.js";

export const Barrier = defineOp({
  name: "gpu.barrier",
  summary: "Waits for the program's other threads, and orders their accesses to memory.",
  traits: ["reads", "writes"],
});
