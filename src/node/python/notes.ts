// One process's part of a recording. Each line is written at once, since a worker may be ended without warning.
import { randomUUID } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Target } from "../../abi/target.js";
import type { Literals, RecordedVariant, VariantIdentity } from "../../driver/recording.js";
import type { Compiled } from "../../jit/index.js";
import { identityOf, MAX_OCCASIONS } from "../../jit/recorder.js";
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

  constructor(folder: string) {
    this.path = join(folder, randomUUID());
  }

  add(definition: Definition, { kernel, variant }: Compiled, occasion: Literals, target: Target | undefined): void {
    const identity = identityOf(
      { kernel, given: variant.constexprs },
      { variant, config: undefined },
    ) as VariantIdentity;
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
