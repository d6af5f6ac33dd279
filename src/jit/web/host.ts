import { DeviceError } from "../../runtime/errors.js";
import type { JitHost } from "../host.js";
import { compileScript } from "./compile-script.js";
import { CompileThread } from "./compile-thread.js";
import { databaseShelf } from "./database.js";

/** In a worker of the application's own, there is no page to keep responsive. */
const thread = compileScript && "document" in globalThis ? new CompileThread(compileScript) : undefined;

export const jitHost: JitHost = {
  pathFrom() {
    throw new DeviceError("a browser has no paths; a recording has the names that were given to load()");
  },
  openShelf(release, folder) {
    if (folder !== undefined) throw new DeviceError("a browser has no folders; give { persist: true }");
    return databaseShelf(release);
  },
  compileAside: async (unit, target) => thread?.compile(unit, target),
};
