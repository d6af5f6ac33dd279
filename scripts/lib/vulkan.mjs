// Gives WebGPU an adapter on a Linux machine with no GPU. What is installed goes into .cache, never into the system.
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { installFromCondaForge } from "./conda.mjs";
import { attempt, findOnPath, root } from "./process.mjs";

const cache = join(root, ".cache", "vulkan");
const lavapipe = join(cache, "lavapipe");
const unpacked = join(cache, "chromium");
const SWIFTSHADER_FOLDERS = [join(unpacked, "usr/lib/chromium"), "/usr/lib/chromium", "/opt/google/chrome"];

// A process of its own, because the Vulkan loader reads its environment once, and a bad driver may crash.
const PROBE = `
  const { create } = await import("webgpu");
  const gpu = create([]);
  process.exit((await gpu.requestAdapter()) ? 0 : 1);`;

function hasAdapter(variables) {
  const options = { env: { ...process.env, ...variables }, stdio: "ignore", timeout: 60_000 };
  return attempt(process.execPath, ["--input-type=module", "--eval", PROBE], options);
}

/** The variables that select a driver, with the Vulkan loader that came with it if the system has none. */
function tryDriver(manifest, loader) {
  if (!existsSync(manifest)) return undefined;
  const variables = { VK_DRIVER_FILES: manifest, XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR ?? tmpdir() };
  if (hasAdapter(variables)) return variables;
  if (!existsSync(loader)) return undefined;
  // The loader gets a folder of its own, so that its neighbours do not shadow the system's libraries.
  const folder = join(cache, "loader");
  mkdirSync(folder, { recursive: true });
  copyFileSync(loader, join(folder, "libvulkan.so.1"));
  variables.LD_LIBRARY_PATH = [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter);
  return hasAdapter(variables) ? variables : undefined;
}

function findLavapipe() {
  const manifests = join(lavapipe, "share/vulkan/icd.d");
  if (!existsSync(manifests)) return undefined;
  return tryDriver(join(manifests, readdirSync(manifests)[0]), join(lavapipe, "lib/libvulkan.so.1"));
}

function installLavapipe() {
  installFromCondaForge("lavapipe, a software Vulkan driver,", lavapipe, ["mesa-lavapipe", "libvulkan-loader"]);
  return findLavapipe();
}

function findSwiftShader() {
  return firstResult(
    SWIFTSHADER_FOLDERS.map(
      (folder) => () => tryDriver(join(folder, "vk_swiftshader_icd.json"), join(folder, "libvulkan.so.1")),
    ),
  );
}

function installSwiftShader() {
  if (!findOnPath(["apt-get"])) return undefined;
  console.log("Unpacking SwiftShader, a software Vulkan driver, into .cache");
  mkdirSync(unpacked, { recursive: true });
  if (process.getuid() === 0) attempt("apt-get", ["update", "-qq"]);
  attempt("apt-get", ["download", "-qq", "chromium-common"], { cwd: unpacked });
  for (const name of readdirSync(unpacked).filter((name) => name.endsWith(".deb"))) {
    attempt("dpkg", ["--extract", name, "."], { cwd: unpacked });
    rmSync(join(unpacked, name));
  }
  return findSwiftShader();
}

const findGpu = () => (hasAdapter({}) ? {} : undefined);

function firstResult(steps) {
  for (const step of steps) {
    const result = step();
    if (result) return result;
  }
  return undefined;
}

/** The environment variables under which WebGPU has an adapter, or undefined. Installs nothing. */
export function findAdapter() {
  return process.platform === "linux" ? firstResult([findGpu, findLavapipe, findSwiftShader]) : findGpu();
}

/** The same, installing a driver if need be. Lavapipe comes first, as it has f16 and subgroup matrices to test. */
export function findOrInstallAdapter() {
  if (process.platform !== "linux") return findGpu();
  return firstResult([findGpu, findLavapipe, installLavapipe, findSwiftShader, installSwiftShader]);
}
