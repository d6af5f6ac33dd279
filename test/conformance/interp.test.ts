import { describe } from "vitest";
import { fromDump, kernelOf, testCases } from "../support/conformance.js";

describe("unoptimised", () => testCases("interp", {}, (testCase) => kernelOf(testCase).with({ optimize: false })));

describe("cleaned up", () => testCases("interp", {}));

describe("from its views dump", () => testCases("interp", {}, fromDump("views")));
