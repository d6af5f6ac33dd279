// examples/llama, from a fresh copy. The sentences are those that PyTorch trained its weights on.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { identityOf, parseRecording } from "../../src/driver/recording.js";
import { appFolder, buildApp, checkTypes, developApp, serveApp } from "../support/apps.js";
import { openPage } from "../support/browser.js";
import { readProjectFile } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf, TILEC } from "../support/programs.js";

const SENTENCES = readProjectFile("examples/llama/train.py").match(/(?<=^ {4}")A .*(?=",$)/gm);
const variantsOf = (text) => parseRecording(text, "recording.json").map(identityOf);

/** Loads the page, and has it finish a sentence. Gives its status line. */
async function visit(page, url, { sentence, kernels, target }) {
  await page.goto(url);
  await page.getByLabel("Prompt").fill(sentence.slice(0, 6));
  await page.getByLabel("Kernels").selectOption(kernels);
  await page.getByLabel("Target").selectOption(target);
  await page.getByRole("button").click();
  const status = await page
    .locator("#status")
    .filter({ hasText: /Done|Error/ })
    .textContent();
  expect(await page.locator("output").textContent(), status).toBe(sentence);
  return status;
}

describe.runIf(machineHas.browser)("the Llama app", () => {
  test("is typed, built, and decodes from its recording and from the compiler", async () => {
    const folder = appFolder("llama");
    outputOf(process.execPath, [TILEC, "types"], folder);
    checkTypes(folder);
    buildApp(folder);
    const [page, url] = [await openPage({ webgpu: true }), await serveApp(folder)];
    const fetchesCompiler = async () => {
      const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
      const scripts = urls.filter((each) => each.endsWith(".js"));
      const texts = scripts.map((each) => readFileSync(join(folder, "dist", new URL(each).pathname), "latin1"));
      return texts.some((text) => text.includes("tt.addptr"));
    };

    for (const target of ["wasm", "webgpu"]) {
      const run = (index, kernels) => visit(page, url, { sentence: SENTENCES[index], kernels, target });
      expect(await run(0, "recorded")).toBe(`Done on ${target}, from the recording.`);
      expect(await fetchesCompiler()).toBe(false);
      expect(await run(1, "compiled")).toBe(`Done on ${target}, 8 kernels compiled.`);
      expect(await fetchesCompiler()).toBe(true);
      expect(page.workers()).toHaveLength(1);
      expect(await run(target === "wasm" ? 2 : 3, "compiled")).toBe(`Done on ${target}, 0 kernels compiled.`);
    }

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link").click()]);
    const [saved, kept] = [await download.path(), join(folder, "recording.json")].map((path) =>
      readFileSync(path, "utf8"),
    );
    expect(variantsOf(saved)).toEqual(variantsOf(kept));
  });

  test("runs on the development server", async () => {
    const [page, url] = [await openPage(), await developApp(appFolder("llama"))];
    await visit(page, url, { sentence: SENTENCES[0], kernels: "recorded", target: "wasm" });
    await visit(page, url, { sentence: SENTENCES[1], kernels: "compiled", target: "wasm" });
    expect(page.workers()).toHaveLength(1);
  });
});
