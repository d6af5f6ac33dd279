import { describe } from "vitest";
import { fromDump, testCases } from "../support/conformance.js";

describe("portable", () => testCases("wasm", { portable: true, threads: 1 }));

describe("with features", () => testCases("wasm", { threads: 2 }));

// A launch specialises on its arguments. This is the code for any arguments, by way of its text.
describe("from its low dump", () => testCases("wasm", { threads: 1 }, fromDump("low")));
