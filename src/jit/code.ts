// Finds the code of a variant: in the device's cache, in the store, or by compiling it.
import { strFromU8, strToU8 } from "fflate";
import { jitHost } from "#jit-host";
import type { CompiledKernel } from "../abi/compiled.js";
import type { Target } from "../abi/target.js";
import { compileUnit, digestOf, type Unit, unitOf } from "../driver/lowering.js";
import { TARGETS } from "../driver/targets.js";
import { describeVariant, type Variant } from "../driver/variant.js";
import { hasMessages } from "../passes/log-messages.js";
import type { Cached, KernelCache, Loaded, Obtained } from "../runtime/device/cache.js";
import type { NativeEngine } from "../runtime/device/open.js";
import type { Engine } from "../runtime/engine.js";
import type { LaunchRequest } from "./bind.js";
import { type InterpreterEngine, referenceFor, referenceUnit } from "./interpreter.js";
import { type MessageLog, withLog } from "./message-log.js";
import type { Store } from "./store.js";

export type JitEngine = NativeEngine | InterpreterEngine;

export interface CodeContext {
  readonly engine: JitEngine;
  readonly cache: KernelCache;
  readonly store: Store | undefined;
  /** Only a device for debugging has one. */
  readonly log: MessageLog | undefined;
}

export interface Code {
  readonly cached: Cached;
  /** Of what the front end made of the variant. Code is kept by this, so no edit can go unnoticed. */
  readonly digest: string;
  readonly omitsMessages: boolean;
}

export async function obtainCode(
  context: CodeContext,
  { kernel, memo }: LaunchRequest,
  launched: Variant,
): Promise<Code & Obtained> {
  const { engine, cache, store, log } = context;
  const interprets = engine.kind === "interp";
  const variant = !interprets && TARGETS[engine.kind].hasWarps ? launched : { ...launched, numWarps: undefined };
  const label = describeVariant(kernel.definition, variant);
  let made: Unit | undefined;
  const unit = (): Unit => (made ??= (interprets ? referenceUnit : unitOf)(kernel, variant));
  const question = JSON.stringify([label, variant.promises, variant.verify, interprets]);
  const { digest, talks } = memo.recall(question, () => {
    const talks = hasMessages(unit().module);
    return { digest: digestOf(unit(), interprets || talks), talks };
  });
  const build = async (): Promise<Loaded> => {
    if (interprets) return { executable: engine.load(referenceFor(kernel.name, unit())) };
    if (!log || !talks) return load(engine, store, digest, unit);
    const loaded = await load(engine, store, `${digest} with a log`, () => withLog(unit()));
    return { ...loaded, executable: log.attach(loaded.executable, () => unitOf(kernel, variant)) };
  };
  const obtained = await cache.obtain(`${digest} ${label}`, { kernel: kernel.name, variant: label }, build);
  await memo.save();
  return { ...obtained, digest, omitsMessages: talks && !interprets && !log };
}

async function load(
  engine: Engine<CompiledKernel> & { readonly target: Target },
  store: Store | undefined,
  digest: string,
  unit: () => Unit,
): Promise<Loaded> {
  const { target } = engine;
  const key = ["code", digest, target];
  const stored = await store?.get<StoredCode>(key);
  if (stored) return { executable: await engine.load(fromStored(stored)), wasStored: true };
  const code = (await jitHost.compileAside?.(unit(), target)) ?? compileUnit(unit(), target);
  const executable = await engine.load(code);
  await store?.set(key, toStored(code));
  return { executable };
}

/** A binary is text with one character for each byte. */
type StoredCode = Omit<CompiledKernel, "binary"> & { readonly binary?: string };

function toStored(code: CompiledKernel): StoredCode {
  return "binary" in code ? { ...code, binary: strFromU8(code.binary, true) } : code;
}

function fromStored({ binary, ...code }: StoredCode): CompiledKernel {
  return (binary === undefined ? code : { ...code, binary: strToU8(binary, true) }) as CompiledKernel;
}
