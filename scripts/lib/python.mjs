// The Python environments of the tests and of the linters. They go into .cache, never into the system.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installFromCondaForge } from "./conda.mjs";
import { root } from "./process.mjs";

const VERSION = "3.13";
const folderOf = (name) => join(root, ".cache", "python", name);
const onWindows = process.platform === "win32";
const found = (path) => (existsSync(path) ? path : undefined);

/** A Python with PyTorch, NumPy and pytest, and without Triton. */
export const findPython = () => found(join(folderOf("torch"), onWindows ? "python.exe" : "bin/python"));

/** What to put on PYTHONPATH to give that Python real Triton, which exists only for Linux. */
export const findTriton = () => found(join(folderOf("triton"), `lib/python${VERSION}/site-packages`));

export function findOrInstallPython() {
  if (!findPython()) {
    // Triton needs the last two, and comes without its dependencies, since the others are CUDA's.
    const packages = [`python=${VERSION}`, "pytorch-cpu", "numpy", "pytest", "pytest-xdist", "setuptools", "zstd"];
    installFromCondaForge("Python and PyTorch", folderOf("torch"), packages);
  }
  if (process.platform !== "linux") return findPython();
  if (!findTriton()) {
    const build = `triton=3.6.*=*py${VERSION.replace(".", "")}*`;
    installFromCondaForge("Triton", folderOf("triton"), ["--no-deps", build]);
  }
  return findTriton() && findPython();
}

/** The path of `ruff` or `ty`. Their versions are fixed, as each release finds new faults. */
export function findOrInstallLinter(name) {
  const path = join(folderOf("lint"), onWindows ? `Scripts/${name}.exe` : `bin/${name}`);
  if (!found(path)) installFromCondaForge("ruff and ty", folderOf("lint"), ["ruff=0.16.9", "ty=0.0.28"]);
  return found(path);
}
