import { describe, expect, test } from "vitest";
import { load } from "../../src/driver/index.js";
import { asBytes } from "../../src/runtime/device/elements.js";
import { compareArrays } from "../../src/tools/check/compare.js";
import { check } from "../../src/tools/check/index.js";
import { addFlags, tilec } from "../cli/support.js";
import { ADD_SOURCE, add } from "../jit/support.js";
import { machineHas } from "../support/machine.js";
import { kernelWith, launchOf } from "./support.js";

const addArgs = (n) => `BLOCK=256 n=${n} x_ptr=arange:${n} y_ptr=ones:${n} out_ptr=zeros:${n}`;
const checkAdd = (source, grid, n) => check(launchOf(load(source).kernel(), grid, addArgs(n)), { targets: ["wasm"] });
const lineOf = ({ location }) => location.source.positionAt(location.start).line;

async function findingsOf(statements, args = "x=arange:8 out=zeros:8") {
  const { findings } = await check(launchOf(kernelWith(...statements), "2", args), { targets: [] });
  return findings
    .filter(({ kind }) => kind !== "never-written")
    .map(({ severity, message }) => `${severity}: ${message}`);
}

describe("the four classic mistakes", () => {
  test("none", async () => {
    const report = await checkAdd(ADD_SOURCE, "cdiv(n, BLOCK)", 257);
    expect(report).toMatchObject({ passed: true, accesses: 3 * 257, findings: [], targets: [{ outcome: "agrees" }] });
  });

  test("the grid is rounded down", async () => {
    const { passed, findings } = await checkAdd(ADD_SOURCE, "n // BLOCK", 257);
    expect([passed, findings]).toMatchObject([
      true,
      [{ severity: "warning", message: "element 256 of out_ptr is never written" }],
    ]);
  });

  test.each([
    ["cdiv(n, BLOCK)", 10, "n is 10, and out_ptr has 600 elements"],
    ["cdiv(n, BLOCK)", 512, "n is 512, and out_ptr has 600 elements"],
    ["n // BLOCK", 600, expect.stringContaining("the grid may be too small")],
  ])("the grid is %s and n is %i, with arrays of 600", async (grid, n, help) => {
    const args = `x_ptr=ones:600 y_ptr=ones:600 out_ptr=zeros:600 n=${n} BLOCK=256`;
    const { findings } = await check(launchOf(add, grid, args), { targets: [] });
    expect(findings).toMatchObject([{ kind: "never-written", help }]);
  });

  test("the mask is <= n", async () => {
    const { passed, findings, targets } = await checkAdd(ADD_SOURCE.replace("< n", "<= n"), "2", 257);
    expect([passed, targets]).toMatchObject([false, [{ outcome: "skipped" }]]);
    expect(findings.map(lineOf)).toEqual([11, 12, 13]);
    expect(findings[2].culprit).toEqual({ program: [1], lane: [1], array: "out_ptr", offset: 257 });
    expect(findings[2].message).toContain("offset 257 is out of bounds");
  });

  test("the offsets ignore the program", async () => {
    const { findings } = await checkAdd(ADD_SOURCE.replace("tl.program_id(0) * BLOCK + ", ""), "4", 1024);
    expect(findings[0]).toMatchObject({
      severity: "error",
      message: expect.stringMatching(/^several programs write the same element/),
    });
  });

  test("a load has no mask", async () => {
    const { findings } = await checkAdd(ADD_SOURCE.replace("x_ptr + offsets, mask=mask", "x_ptr + offsets"), "2", 257);
    expect(findings).toMatchObject([
      { severity: "error", message: expect.stringMatching(/^out-of-bounds read: .* x_ptr/) },
    ]);
  });
});

describe("races", () => {
  const OWN = "out + 4 * pid + i";

  test.each([
    [
      "a later program reads",
      [`tl.store(${OWN}, tl.load(out + i))`],
      /^error: .*program 1, lane 0 reads offset 0 of out, and program 0 writes it at test.tk:7/,
    ],
    [
      "an earlier program reads",
      [`tl.store(${OWN}, tl.load(out + 4 + i))`],
      /^error: .*program 1, lane 0 writes offset 4 of out, and program 0 reads it/,
    ],
    [
      "a store beside an atomic",
      ["if pid == 0: tl.store(out, 0.0)", "tl.atomic_add(out, 1.0)"],
      /^error: .*program 1 atomically updates offset 0/,
    ],
    [
      "two lanes of one store",
      ["tl.store(out + 4 * pid + i // 2, i)"],
      /^warning: program 0, lane 1 and lane 0 store different values/,
    ],
    [
      "part of an element",
      ["if pid == 0: tl.store(out, 1.0)", "else: tl.store(out.to(tl.pointer_type(tl.int8)) + 3, 1)"],
      /^error: several programs/,
    ],
  ])("%s", async (_, statements, message) =>
    expect(await findingsOf(statements)).toEqual([expect.stringMatching(message)]),
  );

  test("through two names of one array", async () => {
    expect(await findingsOf([`tl.store(${OWN}, tl.load(x + i))`], "x=arange:8 out=@x")).toEqual([
      expect.stringContaining("a race"),
    ]);
  });

  test("behind a lock it is only a warning", async () => {
    const statements = [
      "while tl.atomic_cas(x, 0, 1) == 1: pass",
      "tl.store(out, tl.load(out) + 1)",
      "tl.atomic_xchg(x, 0)",
    ];
    expect(await findingsOf(statements, "x=zeros:1:i32 out=zeros:1")).toEqual(
      [0, 1].map(() => expect.stringMatching(/^warning/)),
    );
  });

  test.each([
    ["an update in place", [`tl.store(${OWN}, 2 * tl.load(${OWN}))`]],
    ["shared reads and atomics", ["tl.atomic_add(out + i, tl.load(x + i))"]],
    ["different bytes of one element", ["tl.store(out.to(tl.pointer_type(tl.int8)) + pid, 1)"]],
    ["one value from several lanes", ["tl.store(out + pid + 0 * i, 1.0)"]],
  ])("are not seen in %s", async (_, statements) => expect(await findingsOf(statements)).toEqual([]));
});

test("a failed device_assert names its lane", async () => {
  expect(await findingsOf(['tl.device_assert(4 * pid + i < 6, "too far")'])).toEqual([
    "error: device_assert failed: too far (program 1, lane 2)",
  ]);
});

describe("comparing the targets", () => {
  const array = (...values) => ({ dtype: "fp32", shape: [values.length], bytes: asBytes(Float32Array.from(values)) });

  test("allows rounding, and nothing else", () => {
    const mismatches = (...got) => compareArrays(array(...got), array(1, 1, 0, NaN, Infinity, 1e30), 0, {}).mismatches;
    expect(mismatches(1.00001, 1, 1e-6, NaN, Infinity, 1.00001e30)).toBe(0);
    expect(mismatches(1.001, NaN, 1e-3, 0, -Infinity, Infinity)).toBe(6);
  });

  test("fails where a target is outside the tolerance", async () => {
    const launch = launchOf(
      kernelWith("tl.store(out + 4 * pid + i, tl.exp(tl.load(x + 4 * pid + i)))"),
      "256",
      "x=randn:1024 out=zeros:1024",
    );
    expect(await check(launch, { targets: ["wasm"] })).toMatchObject({ passed: true });
    const exact = await check(launch, { targets: ["wasm"], rtol: 0, atol: 0 });
    expect(exact).toMatchObject({ passed: false, findings: [{ kind: "mismatch" }], targets: [{ outcome: "differs" }] });
  });

  test.runIf(machineHas.webgpu)("takes every target, and excuses one that refuses unless it was named", async () => {
    const outcomes = async (launch, options?) => (await check(launch, options)).targets.map(({ outcome }) => outcome);
    expect(await outcomes(launchOf(add, "2", addArgs(257)))).toEqual(["agrees", "agrees"]);
    const doubles = launchOf(
      kernelWith("tl.store(out + i, tl.load(x + i) * 3)"),
      "1",
      "x=ones:4:fp64 out=zeros:4:fp64",
    );
    expect(await outcomes(doubles)).toEqual(["agrees", "skipped"]);
    expect(await outcomes(doubles, { targets: ["webgpu"] })).toEqual(["failed"]);
  });
});

test("the interpreter too gets what a config's pre_hook zeroes", async () => {
  const config = 'triton.Config({}, pre_hook=lambda args: args["out"].zero_())';
  const source = `@triton.autotune([${config}], key=[])\n${kernelWith("tl.atomic_add(out + i, 1.0)")}`;
  expect(await check(launchOf(source, "2", "x=ones:4 out=ones:4"), { targets: ["wasm"] })).toMatchObject({
    passed: true,
  });
});

test("reset_to_zero acts on the interpreter as on the targets", async () => {
  const configs = "[triton.Config({}, num_warps=w) for w in (1, 2)]";
  const source = `@triton.autotune(${configs}, key=[], reset_to_zero=["out"])\n${kernelWith("tl.atomic_add(out + i, 1.0)")}`;
  const sums = [];
  const onResults = (arrays) => sums.push(...new Float32Array(arrays.get("out").bytes.buffer));
  const { passed } = await check(launchOf(source, "1", "x=ones:4 out=ones:4"), { targets: ["wasm"], onResults });
  expect([passed, sums]).toEqual([true, [1, 1, 1, 1]]);
});

test.each([
  ["tl.store(x, tl.load(x) / n); tl.store(k, tl.load(k) + n)", "n=5", "5 is taken as i32"],
  ["tl.store(x, tl.load(x).to(tl.float16) * n)", "n=5", "5 is taken as fp32"],
  ["tl.store(x, tl.load(x) / (n * n))", "n=5", "5 is taken as fp32"],
  ["tl.store(x, tl.load(x) * n)", "n=16777217", "16777217 is taken as fp32"],
  ["tl.store(x, tl.load(x) * (1 - n))", "n=5", ""],
  ["tl.store(x, tl.load(x).to(tl.float16) * n)", "n=5.0", ""],
  ["tl.store(x, tl.load(x, tl.load(k) < n) / n)", "n=5", ""],
  ["tl.store(x, tl.load(x + tl.load(k) * n) / n)", "n=5", ""],
  ["tl.store(k, tl.load(k) + n)", "n=5", ""],
])("a guess at a type is noted where it matters: %s with %s", async (body, n, note) => {
  const source = `@triton.jit\ndef mixed(x, k, n):\n    ${body}\n`;
  const { passed, findings } = await check(launchOf(source, "1", `x=ones:1 k=zeros:1:i32 ${n}`), { targets: [] });
  const notes = [{ severity: "note", message: expect.stringContaining(`the type of 'n' is a guess: ${note}`) }];
  expect([passed, findings]).toMatchObject([true, note ? notes : []]);
});

test("the command exits with 0 for a warning and 1 for an error", async () => {
  const run = (input, grid) => tilec(`check - --target wasm --grid ${grid} ${addFlags(5, 4)} --json`, { input });
  expect(await run(ADD_SOURCE, 1)).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^<stdin>:13:5: warning: element 4/),
  });
  const { status, stdout } = await run(ADD_SOURCE.replace("< n", "<= n"), 2);
  expect([status, JSON.parse(stdout).findings[0]]).toMatchObject([1, { kind: "out-of-bounds", at: "<stdin>:11:9" }]);
});
