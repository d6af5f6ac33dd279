// `npm test`: installs, builds, finds what the tests run on, and hands its arguments to vitest.
import { findChromium, installChromium } from "./lib/chromium.mjs";
import { findOrInstallDeno } from "./lib/deno.mjs";
import { attempt } from "./lib/process.mjs";
import { findOrInstallPython } from "./lib/python.mjs";
import { installAndBuild } from "./lib/setup.mjs";
import { findOrInstallAdapter } from "./lib/vulkan.mjs";
import { findOrInstallWebRuntimes } from "./lib/web-runtimes.mjs";

const ADVICE = {
  webgpu:
    "The tests that execute WGSL in Node did not run, because WebGPU has no adapter here. " +
    "Install a GPU driver, or on Linux either Chromium or micromamba, and run `npm test` again.",
  browser:
    "The tests in test/browser did not run, because no browser was found. " +
    "Install Chromium or Chrome, or set CHROMIUM to its path, and run `npm test` again.",
  deno: "The tests did not run on naga, because Deno could not be installed. Install micromamba, and run `npm test` again.",
  python:
    "The tests of the Python host did not run, because PyTorch could not be installed. " +
    "Install micromamba, and run `npm test` again.",
  webRuntimes: "The recipes of examples/custom-op were not tested, because npm could not install their packages.",
};

/** These run a second time under Deno, whose WGSL compiler is not Dawn's. */
const ON_NAGA = ["test/conformance/webgpu.test.ts", "test/gpu/portability.test.ts"];

const inCi = process.env.CI === "true";

installAndBuild();
const browser = findChromium() ?? (inCi ? installChromium() : undefined);
const webgpu = findOrInstallAdapter();
const python = findOrInstallPython();
const deno = findOrInstallDeno();
const webRuntimes = findOrInstallWebRuntimes();
const missing = Object.entries({ webgpu, browser, python, deno, webRuntimes }).flatMap(([name, found]) =>
  found ? [] : [name],
);

const env = { ...process.env, ...webgpu, CHROMIUM: browser, TILEC_TESTS_WITHOUT: missing.join(",") };
const vitest = ([program, ...words], args) =>
  attempt(program, [...words, "node_modules/vitest/vitest.mjs", "run", ...args], { env });
const args = process.argv.slice(2);
const passedOnDawn = vitest([process.execPath], args);
const onNaga = ON_NAGA.filter((path) => args.length === 0 || args.some((filter) => path.includes(filter)));
const passedOnNaga =
  !deno || !webgpu || onNaga.length === 0 || vitest(deno, [...onNaga, "-t", "with features|on webgpu"]);
const passed = passedOnDawn && passedOnNaga;

for (const name of missing) console.error(`\n${inCi ? "error" : "warning"}: ${ADVICE[name]}`);
process.exitCode = passed && !(inCi && missing.length > 0) ? 0 : 1;
