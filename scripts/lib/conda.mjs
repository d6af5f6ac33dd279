import { rmSync } from "node:fs";
import { attempt, findOnPath } from "./process.mjs";

/** Makes `folder` an environment with these packages, or leaves no folder. `words` may include conda's options. */
export function installFromCondaForge(description, folder, words) {
  const conda = findOnPath(["micromamba", "mamba", "conda"]);
  if (!conda) return;
  console.log(`Installing ${description} into .cache`);
  const remove = () => rmSync(folder, { recursive: true, force: true });
  remove();
  if (!attempt(conda, ["create", "-q", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", ...words]))
    remove();
}
