import { DeviceError } from "../../runtime/errors.js";
import type { JitHost } from "../host.js";
import { databaseShelf } from "./database.js";

export const jitHost: JitHost = {
  openShelf(release, folder) {
    if (folder !== undefined) throw new DeviceError("a browser has no folders; give { persist: true }");
    return databaseShelf(release);
  },
};
