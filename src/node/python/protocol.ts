// What the Python package and its Node process say to each other. Both ends ship together, so it has no version.
// A message is a line of JSON, and raw bytes may follow it. Python asks and Node answers, strictly in turn.
import type { ArrayType } from "../../abi/functions.js";
import type { DType } from "../../abi/types.js";
import type { Extent } from "../../analysis/index.js";
import type { Literals } from "../../driver/recording.js";
import type { EmitStage, ImportedFile, TargetName } from "../../index.js";

/** The first message. It gets no reply. */
export interface Greeting {
  readonly settings: {
    readonly target: TargetName | "auto";
    readonly check: boolean;
    readonly threads: number;
    /** The folder for the notes that a recording is made from, or empty. */
    readonly notes: string;
  };
}

/** A kernel as Python modules, by their names (see `python/tilec/snapshot.py`). It gets no reply. */
export interface Definition {
  /** What later requests call it. */
  readonly define: string;
  readonly module: string;
  readonly name: string;
  readonly files: Readonly<Record<string, ImportedFile & { readonly source: string }>>;
  readonly origin: Origin;
  /** It may turn an integer into a pointer. */
  readonly makesPointers: boolean;
}

/** Where a kernel came from. */
export interface Origin {
  readonly file: string;
  /** Its name in that file. Null if there is no such file, as for a notebook. */
  readonly kernel: string | null;
  /** The folders from which its helpers were imported. */
  readonly include: readonly string[];
  /** Its globals and closure. */
  readonly values: Literals;
  /** For the generated name of a constexpr's value, an expression in that file. */
  readonly constants: Literals;
}

/** A stretch of Python's memory, which is to start `padding` bytes after an aligned address. */
export type Region = readonly [padding: number, length: number];

export interface WireArray {
  /** In bytes from the start of the region. The end is that of the array's storage. */
  readonly array: readonly [region: number, start: number, end: number, dtype: DType];
  readonly readOnly?: true;
  /** It is a view of less than its storage. */
  readonly isPart?: true;
  /** Only for a function of arrays, as is the next. */
  readonly shape?: readonly number[];
  /** It shares memory with another argument in Python, and does not here, since one of them was strided. */
  readonly overlapsCopy?: true;
}

/** The arguments are as the library takes them, but with `WireArray`s, and with text for a number that JSON lacks. */
export interface Call {
  readonly kernel: string;
  readonly args: Readonly<Record<string, unknown>>;
  readonly regions: readonly Region[];
  readonly addresses?: Addresses;
}

/** In bytes from the start of the region. */
export type Place = readonly [region: number, offset: number];

/** Python's addresses among the arguments. A scalar that is one has a `pointsTo`, which is a place. */
export interface Addresses {
  readonly entries: readonly (readonly [inTable: Place, pointsTo: Place])[];
  /** The regions that any of them points into. */
  readonly targets: readonly number[];
}

export interface Launch extends Call {
  /** The grid. The bytes of each region follow. With no grid, none do, and the kernel is only compiled. */
  readonly launch: readonly number[] | null;
  /** For a recording: the scalars, and the shape of each array. */
  readonly occasion?: Literals;
}

/** Of a function of arrays. The bytes of each region follow. */
export interface Invocation extends Call {
  /** The parameters that hold Python's floats, which JavaScript cannot tell from whole numbers. */
  readonly floats: readonly string[];
}

export interface Emit extends Call {
  readonly emit: Exclude<EmitStage, "wasm">;
}

export type Request =
  | Definition
  | Launch
  | Invocation
  | Emit
  /** What a launch on this grid could touch. Each array has an empty region of its own. */
  | (Call & { readonly reach: readonly number[] })
  /** Writes a recording from the notes. Without them, it only checks the path. */
  | { readonly record: string; readonly notes?: string }
  /** Whether a module of `triton.language` has this name. */
  | { readonly has: string; readonly module: string };

/** In bytes from the start of the region. */
export type Stretch = readonly [region: number, start: number, end: number];

export type FailureKind = "compile" | "static-assert" | "launch" | "check" | "other";

export interface Written {
  /** The bytes of each follow. */
  readonly written: readonly Stretch[];
  readonly warnings?: readonly string[];
  /** What a function gave. Their bytes come last. */
  readonly results?: readonly (ArrayType & { readonly byteLength: number })[];
  readonly isTuple?: boolean;
}

export type Reply =
  /** A line that the kernel prints. The reply itself is still to come. */
  | { readonly print: string }
  | Written
  | { readonly reach: readonly Extent[] | null }
  | { readonly text: string }
  | { readonly found: boolean }
  | { readonly recorded: string }
  | { readonly error: string; readonly kind: FailureKind };
