import { basename, join } from "node:path";
import { moduleOf } from "../../aot/emit-module.js";
import { recordedKernels } from "../../aot/recorded-kernels.js";
import type { Revived } from "../../aot/revive.js";
import { describeCall } from "../../driver/functions.js";
import { type CompileOptions, type Dump, dumpStages } from "../../driver/index.js";
import { canonical, identityOf } from "../../driver/recording.js";
import { TARGET_KINDS } from "../../driver/targets.js";
import { describeVariant } from "../../driver/variant.js";
import { hashText } from "../../ir/hash.js";
import { diskResolver } from "../../node/imports.js";
import { reviveRecording } from "../../node/recordings.js";
import { counted } from "../../tools/words.js";
import { type BuildingFlags, moduleFiles, optionsOf } from "../building.js";
import { EXIT, UsageError } from "../exit.js";
import { isSameFile, type OutputFile, readFile, STANDARD_STREAM, writeOutputs } from "../files.js";
import type { SourceFlags } from "../flags.js";
import type { Terminal } from "../terminal.js";

export interface BuildFlags extends SourceFlags, BuildingFlags {
  readonly emit?: "js";
}

export function build(recording: string, flags: BuildFlags, terminal: Terminal): number {
  const { dumpDir, output = flags.emit && STANDARD_STREAM, include = [] } = flags;
  const options = optionsOf(flags, terminal);
  const readUnlessOutput = (path: string): Uint8Array => {
    if (output === undefined || !isSameFile(output, path)) return readFile(path);
    throw new UsageError(`the output would replace the input, ${path}`, "name another file with -o");
  };
  const variants = reviveRecording(recording, {
    readFile: readUnlessOutput,
    resolverFor: (more) => diskResolver([...include, ...more]),
    onNote: options.onNote,
  });
  // With nothing to write, the command still tells whether every variant compiles.
  if (dumpDir !== undefined || output === undefined) {
    const dumps = dumpFiles(variants, dumpDir ?? "", options);
    if (dumpDir !== undefined) writeOutputs(dumps, terminal);
  }
  if (output !== undefined) {
    const kernels = recordedKernels(variants, { ...options, targets: flags.target ? [flags.target] : TARGET_KINDS });
    writeOutputs(moduleFiles(moduleOf(kernels), output, terminal), terminal);
  }
  const kernels = new Set(variants.map(({ recorded }) => `${recorded.file} ${recorded.kernel}`));
  terminal.note(`compiled ${counted(variants.length, "variant")} of ${counted(kernels.size, "kernel")}`);
  return EXIT.success;
}

function dumpFiles(variants: readonly Revived[], root: string, options: CompileOptions): OutputFile[] {
  const taken = new Set<string>();
  return variants.flatMap((revived) => {
    const stem = folderOf(revived);
    let folder = stem;
    // Some file systems do not tell capitals from small letters.
    for (let count = 2; taken.has(folder.toLowerCase()); count++) folder = `${stem}.${count}`;
    taken.add(folder.toLowerCase());
    const dumps = dumpsOf(revived, options);
    return dumps.map(({ fileName, contents }) => ({ path: join(root, folder, fileName), content: contents }));
  });
}

function dumpsOf(revived: Revived, options: CompileOptions): Pick<Dump, "fileName" | "contents">[] {
  const { recorded, kernel } = revived;
  const [which, description] =
    "call" in revived
      ? [{ call: revived.call }, describeCall(revived.call)]
      : [{ variant: revived.variant }, describeVariant(kernel.definition, revived.variant)];
  const onNote = (note: string): void => options.onNote?.(`${recorded.kernel}: ${note}`);
  const about = {
    fileName: "variant.txt",
    contents: `${recorded.kernel} of ${basename(recorded.file)}\n${description}\n`,
  };
  try {
    return [...dumpStages(kernel, { ...options, ...which, onNote }), about];
  } catch (error) {
    onNote(`the variant that fails is ${description}`);
    throw error;
  }
}

/** It depends neither on the source nor on where the files are, so that `diff` pairs a variant with its earlier self. */
function folderOf({ recorded }: Revived): string {
  const { file, include, sources, ...identity } = identityOf(recorded);
  const name = recorded.kernel.replace(/[^\p{L}\p{N}_]/gu, "_");
  return `${name}-${hashText(canonical([basename(file), identity])).slice(0, 8)}`;
}
