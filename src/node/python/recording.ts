/**
 * Makes a recording from the notes of a Python program.
 *
 * The program's kernels came as generated modules, with the values that their outer names had. A recording should name
 * the real file instead, so that later edits show. A variant does so if that file gives it the same IR, as it
 * stands or with some of those values. Any other keeps its generated text.
 */
import { existsSync, readFileSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { jitHost } from "#jit-host";
import { argumentsOf, type ProgramReader, parseLiterals, type Revived, revive } from "../../aot/revive.js";
import { mapValues } from "../../driver/constants.js";
import { traceFunction } from "../../driver/functions.js";
import { compile } from "../../driver/index.js";
import { formatRecording, isRecording, type Literals, type RecordedVariant } from "../../driver/recording.js";
import { CompileError, printModule } from "../../ir/index.js";
import { withOccasions } from "../../jit/recorder.js";
import { diskResolver } from "../imports.js";
import { programReader } from "../recordings.js";
import type { Use } from "./notes.js";

/** Before the program runs. With `--record train.py`, the name of the recording has surely been forgotten. */
export function checkDestination(path: string): void {
  if (!existsSync(path)) return;
  const text = statSync(path).isFile() ? readFileSync(path, "utf8") : undefined;
  if (text !== undefined && (text.trim() === "" || isRecording(text))) return;
  throw new CompileError(`the recording would replace ${path}, which is no recording`, undefined, "name another file");
}

/** `path` is where the text will be saved. */
export function recordingOf(uses: readonly Use[], path: string): string {
  const read = programReader((file) => file, { readFile: readFileSync, resolverFor: diskResolver });
  const relative = (file: string): string => (isAbsolute(file) ? jitHost.pathFrom(path, file) : file);
  return formatRecording(
    uses.map((use) => {
      const found = fromFile(use, read);
      if (!found) return withText(use, relative(use.definition.origin.file));
      return { ...found, file: relative(found.file), include: found.include?.map(relative) };
    }),
  );
}

function withText({ definition: { files, module }, variant }: Use, file: string): RecordedVariant {
  const isImported = (name: string): boolean =>
    Object.values(files).some(({ source }) => new RegExp(`import ${name}\\b`).test(source));
  const imported = Object.keys(files).filter(isImported);
  const texts = imported.map((name) => [`${name}.py`, files[name].source]);
  return { ...variant, file, sources: Object.fromEntries([[file, files[module].source], ...texts]) };
}

function fromFile(use: Use, read: ProgramReader): RecordedVariant | undefined {
  const { file, kernel, include, values, constants } = use.definition.origin;
  if (!kernel) return undefined;
  const wanted = unlessUnreadable(() => irOf(revive(withText(use, file), read)[0]));
  const isFaithful = (candidate: RecordedVariant): boolean =>
    unlessUnreadable(() => revive(candidate, read).every((revived) => irOf(revived) === wanted)) === true;

  const constexprs = mapValues(use.variant.constexprs, (text) => constants[text] ?? text);
  const given = (overrides: Literals): RecordedVariant => ({
    ...use.variant,
    file,
    kernel,
    include: include.length > 0 ? include : undefined,
    constexprs: { ...overrides, ...constexprs },
  });
  let overrides = [{}, values].find((each) => isFaithful(given(each)));
  if (!overrides) return undefined;
  for (const name of Object.keys(overrides)) {
    const { [name]: _, ...fewer }: Literals = overrides;
    if (isFaithful(given(fewer))) overrides = fewer;
  }
  const plain = given(overrides);
  return decided(plain, use.occasions, read).find(isFaithful) ?? plain;
}

function irOf(revived: Revived): string {
  if ("call" in revived) return printModule(traceFunction(revived.kernel, revived.call, "wasm"));
  return compile(revived.kernel, { emit: "ttir", variant: revived.variant });
}

/**
 * Python's own autotuner and heuristics gave their constexprs as arguments. These candidates say where they came from, so
 * that a module does not ask for them. The second is for heuristics that only Python can evaluate.
 */
function decided(plain: RecordedVariant, occasions: readonly Literals[], read: ProgramReader): RecordedVariant[] {
  const { definition } = revive(plain, read)[0].kernel;
  const { autotune, heuristics } = definition;
  if (!autotune && heuristics.length === 0) return [];
  const names = Object.keys(plain.constexprs).sort();
  const some = (chosen: readonly string[]): readonly string[] | undefined => (chosen.length > 0 ? chosen : undefined);
  const tuned = some(names.filter((name) => autotune?.configs.some(({ constexprs }) => name in constexprs)));
  return [names.filter((name) => heuristics.includes(name)), []].map((derived) => {
    const known = Object.entries(parseLiterals(plain.constexprs)).filter(([name]) => !derived.includes(name));
    const launches = occasions.map((occasion) => ({
      ...argumentsOf(plain, parseLiterals(occasion)),
      ...Object.fromEntries(known),
    }));
    return withOccasions(definition, { ...plain, tuned, derived: some(derived) }, launches);
  });
}

/** The file may have gone, or hold what only Python can evaluate. */
function unlessUnreadable<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof CompileError || (error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}
