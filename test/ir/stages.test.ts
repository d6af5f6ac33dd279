import { expect, test } from "vitest";
import { findViolation, parseModule, SourceFile } from "../../src/ir/index.js";

const moduleOf = (op) =>
  parseModule(new SourceFile("k.ttir", `tt.func public @k(%p: !tt.ptr<f32>) {\n${op}\ntt.return\n}`));

test.each([
  ["%x = tt.load %p : !tt.ptr<f32>", "ttir", "views"],
  ["%i = tt.make_range {start = 0, end = 8} : tensor<8xi32>", "layout", "vector"],
  ["%t = gpu.thread_id : i32", "layout", "views"],
] as const)("%s is legal in %s, and not in %s", (op, legal, illegal) => {
  expect(findViolation(moduleOf(op), legal)).toBeUndefined();
  expect(findViolation(moduleOf(op), illegal)?.message).toMatch(`it is not legal in the ${illegal} stage`);
});
