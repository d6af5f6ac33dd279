// Part of the public types, so it imports only others that are.
import type { FixedValue } from "../abi/values.js";
import type { EmitStage } from "./emit-stages.js";

export type Feature = "relaxed-simd" | "threads" | "shader-f16" | "subgroups";

export interface TargetOptions {
  /** Optional features that the code may use. Each matters to one target only. */
  readonly features?: readonly Feature[];
  /** WebGPU limits other than the defaults. */
  readonly limits?: {
    readonly maxStorageBuffersPerShaderStage?: number;
    readonly maxComputeWorkgroupStorageSize?: number;
    readonly maxComputeInvocationsPerWorkgroup?: number;
  };
}

export interface CompileOptions extends TargetOptions {
  /** The default is `ttir`. */
  readonly emit?: EmitStage;
  /** For `layout`, `vector` and `low`, where the default is `wasm`, and for `js`, where it is both. */
  readonly target?: "wasm" | "webgpu";
  readonly constexprs?: Readonly<Record<string, FixedValue>>;
  /** As the command line's `--signature`. */
  readonly signature?: string;
  readonly numWarps?: number;
  /** False leaves `ttir` as the front end wrote it. */
  readonly optimize?: boolean;
  /** Hears of each choice that was made for the caller, such as an inferred signature. */
  onNote?(note: string): void;
}
