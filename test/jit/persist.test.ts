import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { load } from "../../src/driver/index.js";
import { PythonKernel } from "../../src/frontend/kernel/kernel.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { IMPORTS, numbersOf, testDevice } from "./support.js";

const SOURCE = `${IMPORTS}from other import ACT
@triton.autotune(configs=[triton.Config({"B": 2}), triton.Config({"B": 4})], key=["n"])
@triton.jit
def fill(out, n, B: tl.constexpr):
    at = tl.arange(0, B)
    tl.store(out + at, ACT[0](at), mask=at < n)
`;

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tilec-persist-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** One run of a program, from loading its source on. */
async function run(persist, { step = 1, target = "wasm", threads = 1 } = {}) {
  const source = `${IMPORTS}@triton.jit\ndef f(x):\n    return x + ${step}\nACT = (f,)\n`;
  const resolveImport = (path) => (path === "other.py" ? { fileName: path, source } : undefined);
  const device = await testDevice(target, { persist, threads });
  const out = device.zeros(2, "i32");
  await device.launch(load(SOURCE, { resolveImport }).kernel("fill"), [1], { out, n: 2 });
  return { out: await numbersOf(out), ...device.cacheStats() };
}

const entriesOf = (folder) =>
  readdirSync(folder).flatMap((release) =>
    readdirSync(join(folder, release)).map((name) => join(folder, release, name)),
  );

const [COLD, WARM] = [
  { out: [1, 2], hits: 0, misses: 2 },
  { out: [1, 2], hits: 1, misses: 0 },
];

test.each(NATIVE_TARGETS)("a second run on %s neither tunes, nor compiles, nor lowers", async (target) => {
  const folder = newFolder();
  const spies = ["lower", "inferSignature"].map((name) => vi.spyOn(PythonKernel.prototype, name));
  onTestFinished(() => vi.restoreAllMocks());
  expect(await run(folder, { target })).toEqual(COLD);
  expect(spies[0]).toHaveBeenCalledTimes(2);
  vi.clearAllMocks();
  expect(await run(folder, { target })).toEqual(WARM);
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

test("an edit to an imported file is seen, and so is another kind of device", async () => {
  const folder = newFolder();
  await run(folder);
  expect(await run(folder, { step: 5 })).toMatchObject({ out: [5, 6], misses: 2 });
  expect(await run(folder, { threads: 2 })).toEqual(COLD);
  expect(await run(folder)).toMatchObject({ out: [1, 2], misses: 0 });
});

test.each([
  ["cut short", (texts, index) => texts[index].slice(0, -1)],
  ["empty", () => ""],
  [
    "changed and still JSON",
    (texts, index) => texts[index].replace(/\d(?=[^\n]*$)/, (digit) => (digit === "1" ? "2" : "1")),
  ],
  ["each under the name of another", (texts, index) => texts.at(index - 1)],
])("entries that are %s are not trusted, and are replaced", async (_, damage) => {
  const folder = newFolder();
  await run(folder);
  const paths = entriesOf(folder);
  const texts = paths.map((path) => readFileSync(path, "utf8"));
  for (const [index, path] of paths.entries()) writeFileSync(path, damage(texts, index));
  expect([await run(folder), await run(folder)]).toEqual([COLD, WARM]);
});

test("a store that cannot be written is no fault", async () => {
  const file = join(newFolder(), "file");
  writeFileSync(file, "mine");
  expect([await run(file), await run(file)]).toEqual([COLD, COLD]);
  expect(readFileSync(file, "utf8")).toBe("mine");
});

test("runs may share a store at once, and leave no temporary file", async () => {
  const folder = newFolder();
  const results = await Promise.all([1, 2, 1, 2].map((step) => run(folder, { step })));
  expect(results.map(({ out }) => out[0])).toEqual([1, 2, 1, 2]);
  expect(entriesOf(folder).filter((path) => !/\b[0-9a-f]{16}$/.test(path))).toEqual([]);
});

test("true is the folder that TILEC_CACHE_DIR names", async () => {
  const folder = newFolder();
  vi.stubEnv("TILEC_CACHE_DIR", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  expect([await run(true), await run(folder)]).toEqual([COLD, WARM]);
});
