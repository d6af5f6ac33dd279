import { expect, test, vi } from "vitest";
import { bench } from "../../src/tools/bench.js";
import { enterFolder, readNpy, tilec } from "../cli/support.js";
import { numbersOf, testDevice } from "../jit/support.js";
import { kernelWith, launchOf } from "./support.js";

const TUNED = `import triton
import triton.language as tl

@triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 100, 256)], key=["n"])
@triton.jit
def double(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, 2 * tl.load(x + i, i < n), i < n)
`;
const BENCH = "bench tuned.tk --target wasm --threads 1 --grid cdiv(n,BLOCK) --arg x=ones:1000 --arg n=1000";

test("reports each config, with rates that follow from its time", async () => {
  enterFolder({ "tuned.tk": TUNED });
  const { stdout, stderr } = await tilec(`${BENCH} --json --save x=x.npy`);
  const { configs, ...report } = JSON.parse(stdout);
  expect(stderr).toContain("compiling 3/3: BLOCK=256");
  expect(configs.map(({ outcome }) => outcome).sort()).toEqual(["chosen", "skipped", "timed"]);
  expect(configs.find(({ outcome }) => outcome === "chosen").config).toBe(`BLOCK=${report.constexprs.BLOCK}`);
  for (const { ms, gbPerSecond, gflopsPerSecond } of [report, configs[0], configs[2]]) {
    expect([gbPerSecond * ms * 1e6, gflopsPerSecond * ms * 1e6]).toEqual([expect.closeTo(8000), expect.closeTo(1000)]);
  }
  expect(readNpy("x.npy").values, "the result of one launch").toEqual(Array(1000).fill(2));
});

test("prints a table", async () => {
  enterFolder({ "tuned.tk": TUNED });
  expect((await tilec(BENCH)).stdout).toMatch(
    /config +time +GB\/s +GFLOP\/s\n +BLOCK=64 .*\n +BLOCK=100 +skipped: .*power of two/,
  );
});

test("puts a counter back before each launch", async () => {
  const launch = launchOf(kernelWith("tl.store(out + tl.atomic_add(x, 1), 1.0)"), "4", "x=zeros:1:i32 out=zeros:4");
  const afterFirstRun = vi.fn();
  await bench(launch, await testDevice("interp"), { afterFirstRun });
  expect(await numbersOf(afterFirstRun.mock.lastCall[0].x)).toEqual([4]);
});
