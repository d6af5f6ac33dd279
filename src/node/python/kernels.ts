import { type Kernel, load } from "../../index.js";
import type { Definition } from "./protocol.js";

/** A kernel that Python has described. It is read when it is first needed, so a fault in it answers a request. */
export class LiveKernel {
  private loaded: Kernel | undefined;

  constructor(readonly definition: Definition) {}

  get kernel(): Kernel {
    const { files, module, name } = this.definition;
    const { fileName, source } = files[module];
    this.loaded ??= load(source, { fileName, resolveImport: (path) => files[path.replace(/\.py$/, "")] }).kernel(name);
    return this.loaded;
  }
}
