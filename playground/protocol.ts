// What the page and its workers say to each other. All of it is plain data.
import type { Severity } from "../src/ir/diagnostics.js";
import type { CheckReport } from "../src/tools/check/report.js";
import type { FunctionExplanation } from "../src/tools/explain/function.js";
import type { Explanation } from "../src/tools/explain/report.js";

/** Everything that the user can edit, and so everything that a link holds. */
export interface Sketch {
  readonly source: string;
  /** Empty to let the file decide. */
  readonly kernel: string;
  readonly grid: string;
  /** By parameter: a constexpr as `-D` takes it, or an argument as `--arg` does. */
  readonly values: Readonly<Record<string, string>>;
}

export type TargetName = "webgpu" | "wasm";

export const IR_STAGES = ["array", "ttir", "views", "layout", "vector", "low"] as const;
export type IrStage = (typeof IR_STAGES)[number];

export interface Problem {
  readonly severity: Severity;
  readonly message: string;
  readonly help?: string;
  /** Where in the sketch's source. */
  readonly place?: { readonly from: number; readonly to: number; readonly line: number };
  /** Or in which field: a parameter's, the grid's, or all that are empty and need a value. */
  readonly field?: { readonly parameter: string } | "grid" | "empty";
}

export interface Listing {
  readonly text: string;
  /** For each line of the text, the source lines that it came from: its own, and those of the calls that led there. */
  readonly origins: readonly (readonly number[])[];
}

/** The stages of one target, as far as it got. `code` is WGSL or WAT. */
export interface Pipeline {
  readonly listings: Partial<Record<IrStage | "code", Listing>>;
  readonly problem?: Problem;
}

export interface Field {
  readonly name: string;
  readonly constexpr: boolean;
  /** What an empty field means. */
  readonly placeholder: string;
}

export interface Outline {
  readonly kernels: readonly string[];
  readonly kernel: string;
  /** It is a function of arrays, which has no grid and is always compiled for its shapes. */
  readonly isFunction: boolean;
  readonly fields: readonly Field[];
}

export interface Compilation {
  readonly pipelines: Readonly<Record<TargetName, Pipeline>>;
  readonly milliseconds: number;
  /** Whether the code is for the arguments in the fields alone. */
  readonly isSpecialised: boolean;
  /** Why the fields make no launch. */
  readonly launchProblem?: Problem;
}

export interface ExportedFile {
  readonly name: string;
  readonly contents: string | Uint8Array;
}

/** One form in which a kernel can be taken away. */
export interface Artefact {
  readonly title: string;
  /** For the clipboard. */
  readonly text?: string;
  readonly files: readonly ExportedFile[];
  readonly command?: string;
  readonly problem?: Problem;
}

export interface Checked extends Omit<CheckReport, "findings"> {
  readonly findings: readonly Problem[];
  /** The first lines of `tl.device_print`. */
  readonly printed: readonly string[];
  readonly morePrinted: number;
}

export interface ArrayResult {
  readonly title: string;
  readonly preview: string;
  /** Evenly spread over the array. */
  readonly samples: readonly number[];
}

export interface Measured {
  readonly milliseconds: number;
  /** The rates, what the autotuner chose, and the device. */
  readonly remarks: readonly string[];
  /** The arrays that it writes or returns, after one launch. */
  readonly arrays: readonly ArrayResult[];
}

export interface Jobs {
  outline(sketch: Sketch): Outline;
  compile(sketch: Sketch, options: { readonly specialise: boolean }): Compilation;
  artefacts(sketch: Sketch): Artefact[];
  /** Only with `trace` does this run the kernel, in the interpreter. */
  explain(sketch: Sketch, options: { readonly trace: boolean }): Explanation | FunctionExplanation;
  check(sketch: Sketch): Checked;
  measure(sketch: Sketch, target: TargetName): Measured;
}

export type Outcome<T> =
  { readonly value: T; readonly problem?: never } | { readonly problem: Problem; readonly value?: never };
