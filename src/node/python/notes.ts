// One process's part of a recording. Each line is written at once, since a worker may be ended without warning.
import { randomUUID } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plan } from "../../abi/functions.js";
import type { Target } from "../../abi/target.js";
import type { ConfiguredKernel } from "../../driver/index.js";
import type { Literals, RecordedVariant, VariantIdentity } from "../../driver/recording.js";
import type { Compiled } from "../../jit/index.js";
import { JitPlanner, optionsFor } from "../../jit/planner.js";
import { callIdentity, launchIdentity, MAX_OCCASIONS } from "../../jit/recorder.js";
import type { Engine } from "../../runtime/engine.js";
import type { FlatLaunch } from "../../runtime/launch/flatten.js";
import type { Definition } from "./protocol.js";

/** A variant of a kernel as Python described it, with the scalars and shapes of its launches. */
export interface Use {
  readonly definition: Definition;
  readonly variant: RecordedVariant;
  readonly occasions: Literals[];
}

/** The first line for a key has the use. */
type Line = readonly [key: string, occasion: Literals, use?: Use];

export class Notes {
  private readonly path: string;
  private readonly seen = new Map<string, Set<string>>();
  private readonly plans = new WeakSet<Plan>();

  constructor(folder: string) {
    this.path = join(folder, randomUUID());
  }

  add(definition: Definition, { kernel, variant }: Compiled, occasion: Literals, target: Target | undefined): void {
    const identity = launchIdentity({ kernel, given: variant.constexprs }, { variant, config: undefined });
    this.write(definition, identity as VariantIdentity, occasion, target);
  }

  /** `plan` is what the device made of these arguments, so the function is planned again only when that is new. */
  addCall(definition: Definition, fn: ConfiguredKernel, { args, forms }: FlatLaunch, plan: Plan, engine: Engine): void {
    if (this.plans.has(plan)) return;
    this.plans.add(plan);
    const planned = new JitPlanner(fn, optionsFor(engine)).planFor(args, forms);
    this.write(definition, callIdentity(planned.fn, planned.variant) as VariantIdentity, {}, engine.target);
  }

  private write(
    definition: Definition,
    identity: VariantIdentity,
    occasion: Literals,
    target: Target | undefined,
  ): void {
    const key = JSON.stringify([definition.define, identity]);
    const [known, text] = [this.seen.get(key) ?? new Set<string>(), JSON.stringify(occasion)];
    if (known.has(text) || known.size >= MAX_OCCASIONS) return;
    const use = { definition, variant: { ...identity, targets: target && [target] }, occasions: [] };
    const line: Line = known.size === 0 ? [key, occasion, use] : [key, occasion];
    appendFileSync(this.path, `${JSON.stringify(line)}\n`);
    this.seen.set(key, known.add(text));
  }
}

export function readNotes(folder: string): Use[] {
  const uses = new Map<string, Use>();
  for (const name of readdirSync(folder)) {
    // What follows the last line break is a line that was cut short.
    for (const text of readFileSync(join(folder, name), "utf8").split("\n").slice(0, -1)) {
      const [key, occasion, use] = JSON.parse(text) as Line;
      if (!uses.has(key)) uses.set(key, use as Use);
      uses.get(key)?.occasions.push(occasion);
    }
  }
  return [...uses.values()];
}
