// The playground keeps the user's work, and hands it out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { encodeLink } from "../../playground/page/link.js";
import { scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf, TILEC } from "../support/programs.js";
import { ADD, button, field, openPlayground, see, sourceLine } from "./playground-support.js";

async function typeComment(page, text) {
  await see(page, "#status", "Compiled");
  await sourceLine(page, "mask = offsets").click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(`  # ${text}`);
}

describe.runIf(machineHas.browser)("the playground", () => {
  test.each([
    ["picking an example", (page) => page.selectOption("#example", "SAXPY")],
    ["the Down key on the menu", (page) => page.locator("#example").press("ArrowDown")],
  ])("returns to the kernel and its fields with Back, after %s", async (_, leave) => {
    const page = await openPlayground();
    await typeComment(page, "mine");
    await field(page, "n").fill("77");
    await leave(page);
    await page.locator("#source", { hasNotText: "# mine" }).waitFor();
    await page.goBack();
    await see(page, "#source", "# mine");
    await expect.poll(() => field(page, "n").inputValue(), { timeout: 60_000 }).toBe("77");
    expect(await page.locator("#example").inputValue()).toBe("Examples");
  });

  test("keeps what was typed just before a reload", async () => {
    const page = await openPlayground();
    await see(page, "#status", "Compiled");
    // With its timers held, the page never sees a pause in the typing.
    await page.evaluate(() => Object.assign(window, { setTimeout: () => 0 }));
    await typeComment(page, "just typed");
    await page.reload();
    await see(page, "#source", "# just typed");
  });

  test("shows code for any length, and says so where it is specialised", async () => {
    const page = await openPlayground(encodeLink({ ...ADD, values: { ...ADD.values, n: "1" } }));
    await see(page, "#ir", "tt.splat %n");
    await page.getByRole("checkbox", { name: "Specialise" }).check();
    await see(page, "#code-caption", "Right only for arguments like these");
    expect(await page.locator("#ir").textContent()).not.toContain("tt.splat %n");
  });

  test("exports files that equal what their commands write, and serve other lengths", async () => {
    const values = { ...ADD.values, n: "1" };
    const page = await openPlayground(encodeLink({ ...ADD, values }), {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await see(page, "#status", "Compiled");
    await button(page, "Export").click();
    const [downloads, made] = [
      scratchFolder({ "package.json": '{ "type": "module" }' }),
      scratchFolder({ "kernel.tk": ADD.source }),
    ];
    const names = ["kernel.tk", "add.js", "add.d.ts", "add.wgsl", "add.wasm"];
    for (const name of names) {
      const [download] = await Promise.all([page.waitForEvent("download"), button(page, `Download ${name}`).click()]);
      await download.saveAs(join(downloads, download.suggestedFilename()));
    }
    for (const command of await page.locator(".command code").allTextContents()) {
      const words = command.split(" ").map((word) => word.replaceAll("'", ""));
      outputOf(process.execPath, [TILEC, ...words.slice(2)], made);
    }
    for (const name of names) expect(readFileSync(join(downloads, name)), name).toEqual(readFileSync(join(made, name)));

    await page.getByRole("article", { name: "WGSL" }).getByRole("button", { name: "Copy", exact: true }).click();
    await see(page, "#artefacts", "Copied");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
      readFileSync(join(made, "add.wgsl"), "utf8"),
    );

    const { add, openDevice } = await import(pathToFileURL(join(downloads, "add.js")).href);
    const device = await openDevice("wasm", { threads: 1 });
    const [x, out] = [device.tensor(new Float32Array(12).fill(1)), device.zeros(12)];
    await device.launch(add, [3], { x_ptr: x, y_ptr: x, out_ptr: out, n: 10 });
    expect([...(await out.read())]).toEqual([...Array(10).fill(2), 0, 0]);
    await device.close();
  });
});
