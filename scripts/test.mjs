// `npm test`: installs, builds, finds what the tests run on, and hands its arguments to vitest.
import { findChromium, installChromium } from "./lib/chromium.mjs";
import { attempt } from "./lib/process.mjs";
import { findOrInstallPython } from "./lib/python.mjs";
import { installAndBuild } from "./lib/setup.mjs";
import { findOrInstallAdapter } from "./lib/vulkan.mjs";

const ADVICE = {
  webgpu:
    "The tests that execute WGSL in Node did not run, because WebGPU has no adapter here. " +
    "Install a GPU driver, or on Linux either Chromium or micromamba, and run `npm test` again.",
  browser:
    "The tests in test/browser did not run, because no browser was found. " +
    "Install Chromium or Chrome, or set CHROMIUM to its path, and run `npm test` again.",
  python:
    "The tests of the Python host did not run, because PyTorch could not be installed. " +
    "Install micromamba, and run `npm test` again.",
};

const inCi = process.env.CI === "true";

installAndBuild();
const browser = findChromium() ?? (inCi ? installChromium() : undefined);
const webgpu = findOrInstallAdapter();
const python = findOrInstallPython();
const missing = Object.entries({ webgpu, browser, python }).flatMap(([name, found]) => (found ? [] : [name]));

const env = { ...process.env, ...webgpu, CHROMIUM: browser, TILEC_TESTS_WITHOUT: missing.join(",") };
const passed = attempt(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2)], { env });

for (const name of missing) console.error(`\n${inCi ? "error" : "warning"}: ${ADVICE[name]}`);
process.exitCode = passed && !(inCi && missing.length > 0) ? 0 : 1;
