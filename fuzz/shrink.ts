import type { Part } from "./choices.js";
import { type Generated, generate } from "./generate/index.js";

const descendants = (part: Part): Part[] => part.parts.flatMap((child) => [child, ...descendants(child)]);

/** `part` with one of its own parts dropped, emptied, or replaced by something inside that. */
function* cuts(part: Part): Generator<Part> {
  for (let index = part.parts.length - 1; index >= 0; index--) {
    const child = part.parts[index];
    if (child.label === "statement") yield { ...part, parts: part.parts.toSpliced(index, 1) };
    const inside = descendants(child).filter(({ label }) => label === child.label);
    for (const other of [{ ...child, decisions: [], parts: [] }, ...inside]) {
      yield { ...part, parts: part.parts.with(index, other) };
    }
  }
}

/** `part` with one decision left to the simplest option. */
function* resets(part: Part): Generator<Part> {
  for (const index of part.decisions.keys()) yield { ...part, decisions: part.decisions.with(index, "simplest") };
}

function replacing(root: Part, id: number, replacement: Part): Part {
  return root.id === id ? replacement : { ...root, parts: root.parts.map((part) => replacing(part, id, replacement)) };
}

const sizeOf = ({ sample }: Generated): number => sample.source.length + sample.grid.reduce((a, b) => a * b, 1);

/** A small kernel that still fails. It shrinks the generator's decisions, not the text, so every try is valid. */
export async function shrink(
  start: Generated,
  stillFails: (candidate: Generated) => Promise<boolean>,
): Promise<Generated> {
  let best = start;
  const tried = new Set<string>();

  const improve = async (id: number, variants: (part: Part) => Iterable<Part>): Promise<boolean> => {
    const part = [best.record, ...descendants(best.record)].find((candidate) => candidate.id === id);
    for (const variant of part ? variants(part) : []) {
      const candidate = generate(replacing(best.record, id, variant), best.options);
      const key = JSON.stringify(candidate.sample);
      if (sizeOf(candidate) >= sizeOf(best) || tried.has(key)) continue;
      tried.add(key);
      if (!(await stillFails(candidate))) continue;
      best = candidate;
      return true;
    }
    return false;
  };

  for (let before = Infinity; sizeOf(best) < before; ) {
    before = sizeOf(best);
    for (const variants of [cuts, resets]) {
      for (const { id } of [best.record, ...descendants(best.record)]) while (await improve(id, variants));
    }
  }
  return best;
}
