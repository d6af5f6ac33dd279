// The declarations of an application's imports of kernels, as ambient modules in one file.
import { type TypedKernel, typeText } from "./kernel-types.js";
import { literal } from "./literal.js";
import { exportAs, helpersBeside } from "./module-text.js";

export interface DeclaredImport {
  readonly specifier: string;
  readonly bringsCompiler: boolean;
  readonly kernels: readonly TypedKernel[];
}

export const AMBIENT_BANNER = "// Written by tilec's Vite plugin, and by `tilec types`.";

const TYPES = [
  "Argument",
  "BareDevice",
  "Callable",
  "Constexpr",
  "DeviceOptions",
  "Kernel",
  "Launchable",
  "PointerArgument",
  "Returned",
  "ScalarArgument",
  "Tensor",
  "TensorDescriptor",
  "TypedScalar",
];

export function ambientDeclarations(imports: readonly DeclaredImport[]): string {
  // Of the patterns that fit, TypeScript takes the first, and "*./a.tk" fits "../a.tk" too.
  const patterns = [...new Set(imports.map(patternOf))].sort((a, b) => b.length - a.length || (a < b ? -1 : 1));
  const modules = patterns.map((pattern) => {
    const lines = bodyOf(imports.filter((each) => patternOf(each) === pattern));
    return `declare module ${literal(pattern)} {\n${lines.join("\n").replace(/^/gm, "  ")}\n}\n`;
  });
  return [`${AMBIENT_BANNER}\n`, ...modules].join("\n");
}

/** An ambient name cannot be relative, and has one `*` at most, which must also cover those of a signature. */
function patternOf({ specifier }: DeclaredImport): string {
  return `*${specifier.slice(specifier.lastIndexOf("*") + 1)}`;
}

/** Imports that TypeScript cannot tell apart get the kernels of all of them. */
function bodyOf(imports: readonly DeclaredImport[]): string[] {
  const bringsCompiler = imports.every((each) => each.bringsCompiler);
  const all = imports.flatMap(({ kernels }) => kernels);
  const kernels = [...new Set(all.map(({ name }) => name))].flatMap((name, index) => {
    const namesakes = all.filter((kernel) => kernel.name === name);
    const ways = namesakes.flatMap((kernel) => kernel.ways);
    const results = namesakes[0].results && namesakes.flatMap((kernel) => kernel.results ?? []);
    const type = typeText({ ways, results }, bringsCompiler ? "Kernel" : "Launchable");
    return [`const kernel${index}: ${type};`, exportAs(name, index)];
  });
  const fromLibrary = helpersBeside(all).filter((name) => bringsCompiler || name !== "openDevice");
  const bareOpener =
    'export function openDevice(target?: "auto" | "wasm" | "webgpu", options?: DeviceOptions): Promise<BareDevice>;';
  return [
    `import type { ${TYPES.join(", ")} } from "tilec";`,
    `export { ${fromLibrary.join(", ")} } from "tilec";`,
    ...(bringsCompiler ? [] : [bareOpener]),
    ...kernels,
  ];
}
