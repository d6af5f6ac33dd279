import { describe, expect, test } from "vitest";
import { machineHas } from "../support/machine.js";
import { button, field, openPlayground, see, sourceLine, tab } from "./playground-support.js";

async function openExample(name: string) {
  const page = await openPlayground();
  await see(page, "#status", "Compiled");
  await page.selectOption("#example", name);
  await see(page, "#fusion", "Fused");
  return page;
}

describe.runIf(machineHas.browser)("a function of arrays in the playground", () => {
  test("has the array stage and no grid, for as long as it is shown", async () => {
    const page = await openExample("NumPy: a fused block");
    expect(await tab(page, "array").getAttribute("aria-selected")).toBe("true");
    expect(await field(page, "grid").isVisible()).toBe(false);
    await sourceLine(page, "return 0.5").hover();
    await see(page, "#ir .lit", "erf");

    await page.selectOption("#example", "Vector add");
    await see(page, "#ir", "tt.func public @add");
    expect([await tab(page, "array").isVisible(), await field(page, "grid").isVisible()]).toEqual([false, true]);
  });

  test("draws its launches, fused beside unfused", async () => {
    const page = await openExample("NumPy: a fused block");
    const [fused, unfused] = await page.locator(".fusion").all();
    expect(await fused.locator("li").count()).toBeLessThanOrEqual(2);
    expect(await fused.locator("li", { hasText: "erf" }).locator("code").count()).toBeGreaterThan(3);
    expect(await unfused.locator("li").count()).toBeGreaterThanOrEqual(5);
  });

  test("shows mismatched shapes, and marks an empty field", async () => {
    const page = await openExample("NumPy: a fused block");
    await field(page, "w").fill("randn:100x128");
    await see(page, "#problems", /64, 128.*100, 128/);
    await field(page, "w").fill("");
    await expect.poll(() => field(page, "w").getAttribute("aria-invalid"), { timeout: 60_000 }).toBe("true");
  });

  test("runs and exports a forall, and finds its index out of bounds", async () => {
    const page = await openExample("forall: SAXPY");
    await button(page, "Run").click();
    await see(page, "#run-wasm", "[1, 3.5, 6,");
    await button(page, "Export").click();
    await see(page, "#artefacts", "x=fp32[1003]");
    await button(page, "Close").click();

    await field(page, "y").fill("ones:1000");
    await button(page, "Run").click();
    await see(page, "#run-check", "out of bounds");
  });
});
