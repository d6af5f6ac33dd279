import { describe, expect, test } from "vitest";
import { encodeLink } from "../../playground/page/link.js";
import { openPage } from "../support/browser.js";
import { machineHas } from "../support/machine.js";
import { startPlayground } from "../support/programs.js";
import { ADD, button, field, openPlayground, see, sourceLine, tab } from "./playground-support.js";

describe.runIf(machineHas.browser)("the playground", () => {
  test("compiles every example for both targets, and fetches nothing from elsewhere", async () => {
    const [url, page] = await Promise.all([startPlayground(), openPage()]);
    const requests = [];
    page.context().on("request", (request) => requests.push(request.url()));
    await page.goto(url);
    await see(page, "#status", "Compiled");

    const examples = await page.locator("#example option:not([hidden])").allTextContents();
    expect(examples.length).toBeGreaterThanOrEqual(10);
    for (const example of examples) {
      const [picture, words] = /^(NumPy|forall)/.test(example) ? ["#fusion", "Fused"] : ["#lanes", "offsets of"];
      await page.locator(picture).evaluate((element) => element.replaceChildren());
      await page.selectOption("#example", example);
      await see(page, picture, words);
      expect(await page.locator("#problems").textContent(), example).toBe("");
    }
    expect(requests).toContain(`${url}worker.js`);
    expect(requests.filter((request) => !request.startsWith(url) && !request.startsWith("data:"))).toEqual([]);
  });

  test("lights up what a source line became, at every stage", async () => {
    const page = await openPlayground();
    await see(page, "#status", "Compiled");
    await sourceLine(page, "tl.store").hover();
    await see(page, "#ir .lit", "tt.store");
    expect(await page.locator("#ir .lit", { hasText: "tt.load" }).count()).toBe(0);
    await see(page, "#code .lit", "out_ptr");
    await tab(page, "views").click();
    await see(page, "#ir .lit", "view.store");
    await tab(page, "WAT").click();
    await tab(page, "low").click();
    await see(page, "#ir .lit", "arith.addf");
    await see(page, "#code .lit", "f32x4.add");

    await tab(page, "ttir").click();
    await page.locator("#ir .cm-line", { hasText: "arith.cmpi" }).hover({ position: { x: 20, y: 8 } });
    await see(page, "#source .lit", "mask = offsets < n");
  });

  test("underlines an error as it is typed, and shows its text as text", async () => {
    const page = await openPlayground();
    await see(page, "#status", "Compiled");
    await sourceLine(page, "mask = offsets").click();
    await page.keyboard.press("End");
    await page.keyboard.insertText('; tl.static_assert(False, "<b id=bold>no</b>")');
    await see(page, "#problems", "<b id=bold>no</b>");
    await see(page, "#source .cm-line:has(.cm-lintRange-error)", "static_assert");
    expect(await page.locator("#bold").count()).toBe(0);

    await page.keyboard.press("ControlOrMeta+z");
    await see(page, "#status", "Compiled");
    expect(await page.locator(".cm-lintRange-error").count()).toBe(0);
  });

  test("draws the threads and the meters, and moves the roofline with the tile size", async () => {
    const page = await openPlayground();
    await page.selectOption("#example", "Matmul");
    await see(page, "#tile-menu", "dot");
    expect(new Set(await page.locator("#threads title").allTextContents()).size).toBeGreaterThan(16);
    expect(await page.getByRole("meter").count()).toBe(2);

    const intensity = async () => Number.parseFloat(await page.locator("#roofline .reading").textContent());
    const before = await intensity();
    await field(page, "BN").press("ArrowDown");
    await expect.poll(intensity, { timeout: 60_000 }).toBeLessThan(before);
  });

  test("keeps its state in the link, and runs no kernel from one until asked", async () => {
    const page = await openPlayground(encodeLink(ADD));
    await see(page, "#lanes", "opening a link never");
    expect(await page.locator("#run-wasm .headline").count()).toBe(0);
    await button(page, "Trace it").click();
    await see(page, "#lanes", "2 on");
    expect(await page.locator("#lanes .off text").allTextContents()).toEqual(["10", "11"]);

    const before = page.url();
    await field(page, "BLOCK").fill("8");
    await page.waitForURL((url) => url.href !== before);
    await page.reload();
    await see(page, "#ir", "tensor<8xf32>");
    expect(await field(page, "x_ptr").inputValue()).toBe("arange:10");

    // The notice goes away again, so the page itself watches for it.
    const notice = await page.evaluate(() => {
      const area = document.getElementById("notice");
      location.hash = location.hash.slice(0, -20);
      return new Promise((resolve) =>
        new MutationObserver(() => resolve(area.textContent)).observe(area, { childList: true }),
      );
    });
    expect(notice).toContain("damaged");
  });

  test("runs on Wasm and on WebGPU from the keyboard", async () => {
    const page = await openPlayground(encodeLink(ADD), { webgpu: true });
    await see(page, "#status", "Compiled");
    await page.keyboard.press("Control+Enter");
    await see(page, "#run-check", /Passed.*wasm agrees.*webgpu agrees/);
    for (const card of ["#run-wasm", "#run-webgpu"])
      await see(page, card, /\d+ [µm]?s.*\[1, 2, 3, 4, 5, 6, 7, 8, 9, 10\]/);
    expect(await page.locator("#no-webgpu").isVisible()).toBe(false);
  });

  test("without WebGPU says so, and still runs and checks", async () => {
    const page = await openPlayground();
    await page.selectOption("#example", "A bug for Run to find");
    await button(page, "Run").click();
    await see(page, "#run-check", /Failed.*line 11.*offset 1400/);
    await see(page, "#source .cm-line:has(.cm-lintRange-error)", "tl.load");
    await see(page, "#run-wasm", "Not run: the errors come first");
    await see(page, "#run-webgpu", "no WebGPU adapter");
    await page.locator("#no-webgpu").waitFor();
  });

  test("stops a kernel that never ends, on a phone too, and then runs another", async () => {
    const source = ADD.source.replace("    tl.store", "    while n > 0:\n        tl.store");
    const page = await openPlayground(encodeLink({ ...ADD, source }), { viewport: { width: 360, height: 740 } });
    await see(page, "#status", "Compiled");
    await button(page, "Run").click();
    await see(page, "#run-check", "Running");
    const { y, height } = await button(page, "Stop").boundingBox();
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(740);
    expect([y >= 0, y + height <= 740]).toEqual([true, true]);
    await button(page, "Stop").click();
    await see(page, "#run-check", "Stopped");

    await page.selectOption("#example", "SAXPY");
    await button(page, "Run").click();
    await see(page, "#run-wasm", "[1, 3.5, 6");
  });

  test("marks the field that is at fault, and no other", async () => {
    const source = ADD.source.replace(/\bn\b/g, "size");
    const page = await openPlayground(encodeLink({ ...ADD, source }));
    const marked = () => page.locator("label:has([aria-invalid=true]) span").allTextContents();
    await see(page, "#launch-problem", "missing the argument size");
    expect(await marked()).toEqual(["size"]);
    await field(page, "size").fill("10");
    await see(page, "#launch-problem", "In the grid: 'n' is not defined");
    expect(await marked()).toEqual(["grid"]);
    await field(page, "x_ptr").fill("rand:10");
    await see(page, "#launch-problem", "In x_ptr:");
    expect(await marked()).toEqual(["x_ptr"]);
    await field(page, "x_ptr").fill("ones:10");
    await field(page, "grid").fill("cdiv(size, BLOCK)");
    await page.locator("#launch-problem:empty").waitFor({ state: "attached" });
    expect(await marked()).toEqual([]);
  });

  test.each(["16", "32"])(
    "labels the lanes of a block of %s readably, and marks the programs left out",
    async (BLOCK) => {
      const page = await openPlayground();
      await see(page, "#status", "Compiled");
      await field(page, "BLOCK").fill(BLOCK);
      await see(page, "#lanes", `offsets of ${BLOCK} lanes`);
      await see(page, "#lanes .gap", `${Math.ceil(1400 / Number(BLOCK)) - 8} programs not shown`);
      await see(page, "#lanes text", `0 … ${Number(BLOCK) - 1}`);
      const spilling = await page
        .locator("#lanes g:has(text)")
        .evaluateAll((cells) =>
          cells.filter(
            (cell) => cell.querySelector("text").getBBox().width > cell.querySelector("rect").getBBox().width,
          ),
        );
      expect(spilling).toEqual([]);
    },
  );

  test("drops the warnings of a source that no longer compiles", async () => {
    const page = await openPlayground();
    await page.selectOption("#example", "A bug for Run to find");
    await see(page, "#warnings", "offset 1400");
    await sourceLine(page, "mask = offsets").click();
    await page.keyboard.insertText("?");
    await see(page, "#status", "Does not compile");
    expect(await page.locator("#warnings").textContent()).toBe("");
  });

  test("says how many printed lines it leaves out", async () => {
    const source = ADD.source.replace("    tl.store", '    tl.device_print("x", x)\n    tl.store');
    const page = await openPlayground(encodeLink({ ...ADD, source, values: { ...ADD.values, BLOCK: "64" } }));
    await see(page, "#status", "Compiled");
    await button(page, "Run").click();
    await see(page, "#run-check", "and 14 more lines");
  });

  test.each(["light", "dark"])("follows a %s system, until the button picks the other theme", async (colorScheme) => {
    const page = await openPlayground("", { colorScheme });
    await see(page, "#status", "Compiled");
    const theme = async () => {
      const [text, background] = await page.evaluate(() => {
        const brightness = (colour) =>
          colour
            .match(/\d+/g)
            .slice(0, 3)
            .reduce((sum, part) => sum + Number(part), 0) / 3;
        const source = getComputedStyle(document.querySelector("#source .cm-content"));
        return [source.color, getComputedStyle(document.body).backgroundColor].map(brightness);
      });
      expect(Math.abs(text - background)).toBeGreaterThan(150);
      return background > text ? "light" : "dark";
    };
    expect(await theme()).toBe(colorScheme);
    await page.locator("#theme").click();
    expect(await theme()).not.toBe(colorScheme);
    await page.reload();
    await see(page, "#status", "Compiled");
    expect(await theme()).not.toBe(colorScheme);
    await page.locator("#theme").click();
    expect(await theme()).toBe(colorScheme);
  });

  test("fits a narrow screen, and its tabs follow the arrow keys", async () => {
    const page = await openPlayground("", { viewport: { width: 360, height: 740 } });
    await see(page, "#lanes", "offsets of");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await tab(page, "ttir").press("ArrowRight");
    await see(page, "#ir", 'tilec.stage = "views"');
  });
});
