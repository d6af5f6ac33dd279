import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Dawn is a native addon, and relaxed SIMD a V8 flag: both want a process, not a thread.
    pool: "forks",
    // The default leaves a core idle, which on a small machine is half of them.
    maxWorkers: Math.min(availableParallelism(), 8),
    // A software GPU on a busy machine is slow. The limits only catch a hang.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
