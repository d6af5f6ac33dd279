import { type ImportResolver, type Kernel, load } from "../../index.js";
import type { Definition } from "./protocol.js";

/** A kernel that Python has described. It is read when it is first needed, so a fault in it answers a request. */
export class LiveKernel {
  private loaded: Kernel | undefined;

  constructor(readonly definition: Definition) {}

  get kernel(): Kernel {
    const { files, module, name } = this.definition;
    const { fileName, source } = files[module];
    const resolveImport: ImportResolver = (path) => {
      const imported = path.replace(/\.py$/, "");
      const file = imported === module ? undefined : files[imported];
      return file ? { ...file, fileName: `${file.fileName}#${imported}` } : files[imported];
    };
    this.loaded ??= load(source, { fileName, resolveImport }).kernel(name);
    return this.loaded;
  }
}

/** Two modules may not have one file name, so those of helpers have a tag, which is not for people to see. */
export function withoutTags(message: string): string {
  return message.replace(/#_m\d+(?=:\d)/g, "");
}
