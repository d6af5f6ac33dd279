import { type ConfiguredKernel, load, lowerKernel } from "../../driver/index.js";
import type { ImportResolver } from "../../frontend/index.js";
import { CompileError, tt } from "../../ir/index.js";
import type { Compiled } from "../../jit/index.js";
import type { Definition } from "./protocol.js";

/** A kernel that Python has described. It is read when it is first needed, so a fault in it answers a request. */
export class LiveKernel {
  private readonly byFloats = new Map<string, ConfiguredKernel>();
  private loaded: ConfiguredKernel | undefined;
  /** The variants that are known to follow no address of Python's, or undefined if no variant can. */
  private readonly cleared: Set<string> | undefined;

  constructor(readonly definition: Definition) {
    this.cleared = definition.makesPointers ? new Set() : undefined;
  }

  /**
   * An integer that the kernel did not make from a pointer is an address in Python's process, which means nothing here
   * unless Python has said where it points.
   */
  refuseHostAddresses({ kernel, variant, digest }: Compiled): void {
    if (!this.cleared || this.cleared.has(digest)) return;
    const { body } = lowerKernel(kernel, "ttir", { variant });
    const [cast] = body.opsOf(tt.IntToPtr);
    if (cast && body.opsOf(tt.PtrToInt).length === 0) {
      const help =
        "it must come from a live tensor's data_ptr(), on wasm and without --check; or pass the tensors, in a tuple";
      throw new CompileError("this address is not one that the launch can follow", cast.location, help);
    }
    this.cleared.add(digest);
  }

  /** A function of arrays, with these parameters declared as floats. */
  takingFloats(names: readonly string[]): ConfiguredKernel {
    const signature = names.map((name) => `${name}=fp32`).join();
    const fn = this.byFloats.get(signature) ?? this.kernel.with({ signature: signature || undefined });
    this.byFloats.set(signature, fn);
    return fn;
  }

  get kernel(): ConfiguredKernel {
    if (this.loaded) return this.loaded;
    const { files, module, name } = this.definition;
    const { fileName, source } = files[module];
    const resolveImport: ImportResolver = (path) => {
      const imported = path.replace(/\.py$/, "");
      const file = imported === module ? undefined : files[imported];
      return file ? { ...file, fileName: `${file.fileName}#${imported}` } : files[imported];
    };
    this.loaded = load(source, { fileName, resolveImport }).kernel(name);
    return this.loaded;
  }
}

/** Two modules may not have one file name, so those of helpers have a tag, which is not for people to see. */
export function withoutTags(message: string): string {
  return message.replace(/#_m\d+(?=:\d)/g, "");
}
