import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";
import { CASES, runCase } from "./cases.js";

describe.runIf(machineHas.webgpu)("WebGPU gives the interpreter's results, portable and with features", () => {
  let [interpreter, devices] = [];
  beforeAll(async () => {
    interpreter = await openDevice("interp");
    devices = [await openDevice("webgpu", { portable: true }), await openDevice("webgpu")];
  });
  afterAll(() => Promise.all([interpreter, ...devices].map((device) => device.close())));

  test.each(Object.entries(CASES))("%s", async (_, testCase) => {
    const expected = await runCase(interpreter, testCase);
    for (const device of devices) {
      const actual = await runCase(device, testCase);
      const firstWrong = expected.map((array, turn) =>
        array.findIndex((value, index) => !sameNumber(value, actual[turn][index])),
      );
      expect(firstWrong).toEqual(expected.map(() => -1));
    }
  });
});

const sameNumber = (a, b) => a === b || Object.is(a, b);
