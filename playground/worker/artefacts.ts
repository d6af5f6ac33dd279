// The kernel as files to take away. They serve any arguments of the same types, and equal what their commands write.
import { emitModule } from "../../src/aot/emit-module.js";
import { type ConfiguredKernel, compile, type EmitStage } from "../../src/driver/index.js";
import { formatConstant } from "../../src/frontend/index.js";
import type { Artefact, Sketch } from "../protocol.js";
import { FILE_NAME, problemOfError } from "./problems.js";
import { subjectOf } from "./subject.js";

type Made = Pick<Artefact, "text" | "files">;

const FORMS: readonly { title: string; emit: EmitStage; make(kernel: ConfiguredKernel): Made }[] = [
  {
    title: "JavaScript module",
    emit: "js",
    make(kernel) {
      const { code, declarations } = emitModule(kernel);
      const files = [
        { name: `${kernel.name}.js`, contents: code },
        { name: `${kernel.name}.d.ts`, contents: declarations },
      ];
      return { text: code, files };
    },
  },
  {
    title: "WGSL",
    emit: "wgsl",
    make(kernel) {
      const text = compile(kernel, { emit: "wgsl" });
      return { text, files: [{ name: `${kernel.name}.wgsl`, contents: text }] };
    },
  },
  {
    title: "WebAssembly",
    emit: "wasm",
    make: (kernel) => ({
      text: compile(kernel, { emit: "wat" }),
      files: [{ name: `${kernel.name}.wasm`, contents: compile(kernel, { emit: "wasm" }) }],
    }),
  },
];

export async function artefacts(sketch: Sketch): Promise<Artefact[]> {
  const { kernel } = await subjectOf(sketch);
  // A fault in the source is thrown once, and not by each form.
  compile(kernel);
  const made = FORMS.map(({ title, emit, make }): Artefact => {
    try {
      return { title, ...make(kernel), command: commandFor(kernel, emit) };
    } catch (error) {
      return { title, files: [], problem: problemOfError(error) };
    }
  });
  return [{ title: "Source", text: sketch.source, files: [{ name: FILE_NAME, contents: sketch.source }] }, ...made];
}

function commandFor(
  { name, settings: { constexprs = {}, signature, numWarps } }: ConfiguredKernel,
  emit: EmitStage,
): string {
  const words = [
    ...["npx", "tilec", "compile", FILE_NAME, "--kernel", name],
    ...Object.entries(constexprs).flatMap(([constexpr, value]) => ["-D", `${constexpr}=${formatConstant(value)}`]),
    ...(signature ? ["--signature", signature] : []),
    ...(numWarps ? ["--num-warps", String(numWarps)] : []),
    ...["--emit", emit, "-o", `${name}.${emit}`],
  ];
  return words.map((word) => (/^[\w.=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
