import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Dawn is a native addon, and relaxed SIMD a V8 flag: both want a process, not a thread.
    pool: "forks",
    // A software GPU on a busy machine is slow. The limits only catch a hang.
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
