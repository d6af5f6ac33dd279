import { describe } from "vitest";
import { compile, load } from "../../src/jit/index.js";
import { testCases } from "../support/conformance.js";

describe("unoptimised", () => testCases("interp", {}, (kernel) => kernel.with({ optimize: false })));

describe("cleaned up", () => testCases("interp", {}));

describe("from its views dump", () =>
  testCases("interp", {}, (kernel) => load(compile(kernel, { emit: "views" })).kernel()));
