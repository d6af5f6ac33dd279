import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { JitHost } from "../jit/host.js";

export const jitHost: JitHost = {
  pathFrom: (origin, file) => relative(dirname(origin), file).replaceAll(sep, "/"),
  openShelf(release, given) {
    const folder = resolve(given ?? usualFolder(), release);
    return {
      read: (name) => readFileSync(join(folder, name), "utf8"),
      write(name, text) {
        // Another process sees the old entry or the new one, and never half of one.
        const temporary = join(folder, `${name}.${crypto.randomUUID()}`);
        mkdirSync(folder, { recursive: true });
        try {
          writeFileSync(temporary, text);
          renameSync(temporary, join(folder, name));
        } finally {
          rmSync(temporary, { force: true });
        }
      },
    };
  },
};

function usualFolder(): string {
  const { TILEC_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  return TILEC_CACHE_DIR || join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), ".cache"), "tilec");
}
