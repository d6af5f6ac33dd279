// A recording: the variants that a program used, as JSON. Parameters go by name, so that it outlives edits to the source.

import type { Composites } from "../abi/composites.js";
import { isTarget, type Target } from "../abi/target.js";
import { isDType, type ParameterType } from "../abi/types.js";
import { CompileError, isPowerOfTwo } from "../ir/index.js";

/** Users keep these files, so a change to their form needs a new version, and a reader for the old one. */
const HEADER = { format: "tilec-recording", version: 1 } as const;

/** Python literals by name. In an occasion, a tensor's is its shape. */
export type Literals = Readonly<Record<string, string>>;

/** As `ArgumentFacts`, with names in place of indices. */
export interface RecordedFacts {
  readonly divisibility?: number;
  readonly value?: number;
  readonly sharesWith?: string;
  readonly sameAs?: string;
}

/** What tells one variant from another. */
export interface VariantIdentity {
  /** Paths are relative to the recording, with forward slashes. */
  readonly file: string;
  readonly kernel: string;
  /** More folders in which to look for imports. */
  readonly include?: readonly string[];
  /** For a kernel that no file holds: the text of `file`, and of each path that it imports. */
  readonly sources?: Readonly<Record<string, string>>;
  readonly composites?: Composites;
  readonly types: Readonly<Record<string, ParameterType>>;
  /** Only a function of arrays has these. Its scalars are Python's own, but for those that were `typed`. */
  readonly shapes?: Readonly<Record<string, readonly number[]>>;
  readonly typed?: readonly string[];
  /** Constants of the module may be among them. */
  readonly constexprs: Literals;
  /** The constexprs that the launch did not give: those of the autotuner, and of heuristics and defaults. */
  readonly tuned?: readonly string[];
  readonly derived?: readonly string[];
  readonly specialization: Readonly<Record<string, RecordedFacts>>;
  readonly numWarps?: number;
  readonly maxPrograms?: number;
}

export interface RecordedVariant extends VariantIdentity {
  /** The arguments that heuristics read, for each launch. */
  readonly derivedFrom?: readonly Literals[];
  /** The values of the autotuner's key for which it won. */
  readonly tunedFor?: readonly Literals[];
  /** What the devices offered. */
  readonly targets?: readonly Target[];
}

export function identityOf({ derivedFrom, tunedFor, targets, ...identity }: RecordedVariant): VariantIdentity {
  return identity;
}

/** Each variant once, in an order that does not depend on that of the launches. */
function mergeVariants(variants: readonly RecordedVariant[]): RecordedVariant[] {
  const merged = new Map<string, RecordedVariant>();
  for (const variant of variants) {
    const key = canonical([variant.file, variant.kernel, identityOf(variant)]);
    const known = merged.get(key);
    merged.set(key, {
      ...variant,
      derivedFrom: union(known?.derivedFrom, variant.derivedFrom),
      tunedFor: union(known?.tunedFor, variant.tunedFor),
      targets: union(known?.targets, variant.targets),
    });
  }
  return inOrder(merged);
}

export function formatRecording(variants: readonly RecordedVariant[]): string {
  return `${JSON.stringify({ ...HEADER, variants: mergeVariants(variants) }, null, 2)}\n`;
}

/** The same text for the same data, in whatever order its keys came. */
export function canonical(data: unknown): string {
  return JSON.stringify(data, (_, value) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(byKey)) : value,
  );
}

function union<T>(a: readonly T[] = [], b: readonly T[] = []): T[] | undefined {
  const items = inOrder(new Map([...a, ...b].map((item) => [canonical(item), item])));
  return items.length > 0 ? items : undefined;
}

function inOrder<T>(items: ReadonlyMap<string, T>): T[] {
  return [...items].sort(byKey).map(([, item]) => item);
}

function byKey([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number {
  return a < b ? -1 : 1;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isPower: Test = (value) => typeof value === "number" && isPowerOfTwo(value);
const isType: Test = (value) => typeof value === "string" && isDType(value.replace(/^\*/, ""));
const maybe =
  (test: Test): Test =>
  (value) =>
    value === undefined || test(value);
const listOf =
  (test: Test): Test =>
  (value) =>
    Array.isArray(value) && value.every(test);
const mapOf =
  (test: Test): Test =>
  (value) =>
    isRecord(value) && Object.values(value).every(test);
const having =
  (tests: Record<string, Test>): Test =>
  (value) =>
    isRecord(value) && Object.entries(tests).every(([name, test]) => test(value[name]));
const isForm: Test = (form) =>
  form === null ||
  form === "constexpr" ||
  isType(form) ||
  having({ kind: (kind) => kind === "tuple", items: listOf(isForm), fields: maybe(listOf(isText)) })(form) ||
  having({ kind: (kind) => kind === "descriptor", element: isType, block: listOf(isPower) })(form);

const FIELDS: Readonly<Record<keyof RecordedVariant, Test>> = {
  file: isText,
  kernel: isText,
  include: maybe(listOf(isText)),
  sources: maybe(mapOf(isText)),
  composites: maybe(mapOf(isForm)),
  types: mapOf(isType),
  shapes: maybe(mapOf(listOf((size) => Number.isSafeInteger(size) && Number(size) >= 0))),
  typed: maybe(listOf(isText)),
  constexprs: mapOf(isText),
  tuned: maybe(listOf(isText)),
  derived: maybe(listOf(isText)),
  specialization: mapOf(
    having({
      divisibility: maybe(isPower),
      value: maybe(Number.isSafeInteger),
      sharesWith: maybe(isText),
      sameAs: maybe(isText),
    }),
  ),
  numWarps: maybe(isPower),
  maxPrograms: maybe(isPower),
  derivedFrom: maybe(listOf(mapOf(isText))),
  tunedFor: maybe(listOf(mapOf(isText))),
  targets: maybe(listOf(isTarget)),
};

export function isRecording(text: string): boolean {
  return new RegExp(`"format"\\s*:\\s*"${HEADER.format}"`).test(text);
}

export function parseRecording(text: string, fileName: string): RecordedVariant[] {
  const refuse = (
    problem: string,
    help = "write one with tilec python --record FILE, or with device.saveRecording()",
  ): never => {
    throw new CompileError(`${fileName} ${problem}`, undefined, help);
  };
  if (!isRecording(text)) refuse("is not a recording");
  let data: { readonly version?: unknown; readonly variants?: unknown } = {};
  try {
    data = JSON.parse(text);
  } catch (error) {
    refuse(`is damaged: ${(error as Error).message}`);
  }
  const { version, variants } = data;
  if (typeof version === "number" && version > HEADER.version)
    refuse(`has version ${version}`, "it needs a later release of tilec");
  if (version !== HEADER.version || !Array.isArray(variants))
    return refuse('is damaged: it needs a "version" and a list of "variants"');
  for (const [index, variant] of variants.entries()) {
    const [field] = Object.entries(FIELDS).find(([name, test]) => !test(variant?.[name])) ?? [];
    if (field) refuse(`is damaged: variant ${index + 1} has no valid "${field}"`);
  }
  return mergeVariants(variants);
}
