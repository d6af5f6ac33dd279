import { expect, test } from "vitest";
import { compile } from "../../playground/worker/compile.js";
import { problemOfError } from "../../playground/worker/problems.js";
import { launchOf } from "../../playground/worker/sketch.js";
import { requireComplete } from "../../src/tools/launch.js";
import { ADD_SOURCE } from "../jit/support.js";

const OPTIONS = { specialise: false };
const sketchOf = (values, source = ADD_SOURCE) => ({ source, kernel: "add", grid: "1", values });
const IMPORTING = `from helpers import twice\n${ADD_SOURCE.replace("x + y", "twice(x)")}`;

test.each([
  ["a missing constexpr", () => compile(sketchOf({}), OPTIONS), "fill in the empty fields"],
  ["a missing argument", async () => requireComplete(launchOf(sketchOf({ BLOCK: "4" }))), "fill in the empty fields"],
  ["a string with no quotes", () => compile(sketchOf({ BLOCK: "relu" }), OPTIONS), "a string needs quotes"],
  ["an import", () => compile(sketchOf({ BLOCK: "4" }, IMPORTING), OPTIONS), "paste in what it imports"],
])("the playground's hint for %s names no flag", async (_, attempt, hint) => {
  expect((await attempt().catch(problemOfError)).help).toContain(hint);
});
