import { describe, expect, test } from "vitest";
import { load } from "../../src/driver/index.js";
import { explain } from "../../src/tools/explain/index.js";
import { tilec } from "../cli/support.js";
import { ADD_SOURCE, add } from "../jit/support.js";
import { readProjectFile } from "../support/files.js";
import { kernelWith, launchOf } from "./support.js";

const example = (file, name?) => load(readProjectFile("examples", file), { fileName: file }).kernel(name);

describe("offsets and masks", () => {
  test("need no arrays", async () => {
    const { stdout } = await tilec("explain - --grid 3 -D BLOCK=4 --arg n=10", { input: ADD_SOURCE });
    expect(stdout).toMatch(/0 +0, +1, +2, +3 +T T T T +all on\n.*\n +2 +8, +9, 10, 11 +T T F F +2 on, 2 off\n/);
  });

  test("are elided for long tiles and grids", async () => {
    const { accesses } = await explain(launchOf(add, "cdiv(n, BLOCK)", "BLOCK=1024 n=100000"), { maxLanes: 2 });
    expect(accesses[0].programs.map(({ program }) => program[0])).toEqual([0, 1, 2, 3, 94, 95, 96, 97]);
    expect(accesses[0].programs.at(-1)).toMatchObject({
      offsets: [99328, 99329],
      lastOffset: 100351,
      activeLanes: 672,
    });
  });

  test("are left out, with the flags to add, when an integer is missing", async () => {
    const { trace, notes, work } = await explain(launchOf(add, undefined, "BLOCK=4"));
    expect([trace, notes.at(-1)]).toEqual([undefined, expect.stringContaining("--grid SIZES --arg n=VALUE")]);
    expect(work).toMatchObject({ basis: "program", flops: 4, bytesRead: 32, bytesWritten: 16 });
  });

  test("take a guess at a missing tile size, and ask for what they cannot guess", async () => {
    expect((await explain(launchOf(add, "1", "n=4"))).notes).toContain("BLOCK=64 is assumed; choose with -D");
    const typed = "@triton.jit\ndef k(x, T: tl.constexpr):\n    tl.store(x, tl.load(x).to(T))";
    await expect(explain(launchOf(typed, "1", ""))).rejects.toThrow("-D T=VALUE");
  });

  test("give up on a kernel that never ends", async () => {
    const endless = kernelWith("while tl.load(x) == 0: tl.store(out, 1.0)");
    const { trace, notes } = await explain(launchOf(endless, "1", "x=zeros:1 out=zeros:1"), { target: "wasm" });
    expect([trace, notes.at(-1)]).toEqual([undefined, expect.stringContaining("did not come to an end")]);
  });
});

test.each([
  ["x + i", "contiguous", "stride 1"],
  ["x + 2 * i", "strided", "stride 2"],
  ["x + tl.load(out + i).to(tl.int32)", "gather", "loaded"],
  ["x + i % 3", "gather", "remainder"],
  ["x + i % 2 + 4 * (i // 2)", "contiguous", "stride 1 in runs of 2"],
  ["x + i // 2", "gather", "one address in runs of 2"],
  ["x + 12 + (i - 4) % 12", "gather", "if it could not be negative"],
  ["x + pid", "scalar", "a single element"],
])("a load of %s is %s", async (address, pattern, reason) => {
  const { accesses } = await explain(launchOf(kernelWith(`tl.store(out + i, tl.load(${address}))`), "1", ""));
  expect(accesses.find(({ array }) => array === "x")).toMatchObject({
    pattern,
    reason: expect.stringContaining(reason),
  });
});

describe("work", () => {
  const matmul = async (size, tile) => {
    const args = `M=${size} N=${size} K=${size} BM=${tile} BN=${tile} BK=16`;
    return (await explain(launchOf(example("matmul.tk"), "cdiv(M, BM), cdiv(N, BN)", args), { target: "wasm" })).work;
  };

  test("leaves out the lanes that are off", async () => {
    const { work } = await explain(launchOf(add, "3", "BLOCK=4 n=10"));
    expect(work).toMatchObject({ basis: "launch", flops: 10, bytesRead: 80, bytesWritten: 40 });
    expect(work.rooflines.map(({ limit }) => limit)).toEqual(["memory", "memory"]);
    expect((await matmul(50, 32)).flops).toBe(2 * 50 ** 3);
  });

  test("is scaled up from a sample of a long launch", async () => {
    const { work } = await explain(launchOf(add, "cdiv(n, BLOCK)", "BLOCK=1024 n=1000000001"), { target: "wasm" });
    expect(work).toMatchObject({ basis: "sample", flops: 1000000001, bytesWritten: 4000000004 });
  });

  test("is dominated by a loop even without arguments", async () => {
    const { work } = await explain(launchOf(example("matmul.tk"), undefined, "BM=64 BN=64 BK=16"), { target: "wasm" });
    expect(work).toMatchObject({ basis: "program", intensity: expect.closeTo(15.5, 1) });
  });

  test("moves towards compute as a matmul's tiles grow", async () => {
    const [small, large] = [await matmul(256, 16), await matmul(256, 128)];
    expect([small, large].map(({ rooflines }) => rooflines[1].limit)).toEqual(["memory", "compute"]);
  });
});

test("the footprint tells the two paged lookups apart", async () => {
  const span = async (name) => {
    const { trace } = await explain(launchOf(example("paged_lookup.tk", name), "128", "ENTRIES=16"), {
      target: "wasm",
    });
    return trace.footprints[0].programs[0].spanBytes / 1024;
  };
  expect(await span("in_order")).toBeCloseTo(4096, -1);
  expect(await span("by_page")).toBeCloseTo(32, 0);
});

test("--json prints the same data", async () => {
  const { stdout } = await tilec("explain - --grid 3 -D BLOCK=4 --arg n=10 --json", { input: ADD_SOURCE });
  const kernel = load(ADD_SOURCE, { fileName: "<stdin>" }).kernel();
  expect(JSON.parse(stdout)).toEqual(await explain(launchOf(kernel, "3", "BLOCK=4 n=10")));
});

describe("resources", () => {
  const softmax = (block, kernel = example("softmax.tk")) => explain(launchOf(kernel, undefined, `BLOCK=${block}`));

  test("every thread holds an equal share of a tile", async () => {
    const { threads, tiles } = (await softmax(1024)).gpu;
    const held = Array(threads).fill(0);
    for (const thread of tiles[0].owners.flat()) held[thread]++;
    expect(held).toEqual(Array(threads).fill(tiles[0].elementsPerThread));
  });

  test("a reduction needs workgroup memory and barriers, and a vector add does not", async () => {
    const [reducing, adding] = [(await softmax(1024)).gpu, (await softmax(1024, add)).gpu];
    expect(Math.min(reducing.workgroupBytes.used, reducing.barriers)).toBeGreaterThan(0);
    expect([adding.workgroupBytes.used, adding.barriers]).toEqual([0, 0]);
  });

  test.each([["softmax.tk"], ["add.tk"]])("only a huge BLOCK gets a warning in %s", async (file) => {
    const [tiny, usual, huge] = await Promise.all([4, 4096, 65536].map((block) => softmax(block, example(file))));
    expect([tiny.warnings, usual.warnings, huge.warnings[0]]).toEqual([[], [], expect.stringContaining("too large")]);
    expect(tiny.notes[0]).toContain("threads idle");
    expect(usual.gpu.registers.used).toBeGreaterThan(tiny.gpu.registers.used);
  });

  test("a target that refuses the kernel is a warning", async () => {
    const { gpu, cpu, warnings } = await explain(launchOf(add, "1", "BLOCK=4 n=4 x_ptr=ones:4:fp64"));
    expect([gpu, cpu.tiles.length, warnings]).toEqual([undefined, 3, [expect.stringContaining("no code for webgpu")]]);
  });
});
