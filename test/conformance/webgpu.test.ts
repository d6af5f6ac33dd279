import { describe } from "vitest";
import { testCases } from "../support/conformance.js";
import { machineHas } from "../support/machine.js";

describe.runIf(machineHas.webgpu)("portable", () => testCases("webgpu", { portable: true }));

describe.runIf(machineHas.webgpu)("with features", () => testCases("webgpu", {}));
