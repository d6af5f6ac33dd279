import type { Block, Op } from "../ir/index.js";

/** A stretch of memory, which lives from the first of its `uses` to the last. */
export interface Tenant {
  readonly size: number;
  readonly uses: readonly Op[];
}

interface Room {
  /** Nothing is placed below this. */
  readonly start?: number;
  /** Up to here a tenant takes fresh space, even if it could reuse some. */
  readonly plenty?: number;
}

/** The lowest offset for each tenant at which it overlaps none that is alive with it, and where the last one ends. */
export function placeByLifetime(
  body: Block,
  tenants: readonly Tenant[],
  { start = 0, plenty = 0 }: Room = {},
): { offsets: number[]; end: number } {
  const times = new Map(tenants.length > 0 ? body.walk().map((op, time) => [op, time]) : []);
  const lives = tenants.map(({ size, uses }) => ({ size, offset: start, ...lifetime(uses, times) }));
  let [live, next, end] = [[] as typeof lives, start, start];
  for (const life of lives.toSorted((a, b) => a.first - b.first)) {
    live = live.filter(({ last }) => last >= life.first);
    const isFree = (place: number): boolean =>
      live.every(({ offset, size }) => place >= offset + size || place + life.size <= offset);
    const fresh = next + life.size <= plenty ? [next] : [];
    const ends = live.map(({ offset, size }) => offset + size).sort((a, b) => a - b);
    life.offset = [...fresh, start, ...ends].find(isFree) as number;
    next = life.offset + life.size;
    end = Math.max(end, next);
    live.push(life);
  }
  return { offsets: lives.map(({ offset }) => offset), end };
}

/** A use inside a loop that does not hold all the others lasts as long as that loop. */
function lifetime(uses: readonly Op[], times: ReadonlyMap<Op, number>): { first: number; last: number } {
  const startOf = (op: Op): number => times.get(op) as number;
  const endOf = (op: Op): number => (op.next ? startOf(op.next) - 1 : startOf(op));
  const spanned = inCommonBlock(uses);
  return {
    first: spanned.reduce((least, op) => Math.min(least, startOf(op)), times.size),
    last: spanned.reduce((most, op) => Math.max(most, endOf(op)), 0),
  };
}

/** For each op, itself or the op around it that lies in the innermost block which holds them all. */
function inCommonBlock(ops: readonly Op[]): Op[] {
  const paths = ops.map((op) => {
    const path = [op];
    while (path[0].parent) path.unshift(path[0].parent);
    return path;
  });
  let depth = 0;
  while (
    paths.length > 0 &&
    paths.every((path) => path[depth + 1] && path[depth + 1].block === paths[0][depth + 1].block)
  )
    depth++;
  return paths.map((path) => path[depth]);
}
