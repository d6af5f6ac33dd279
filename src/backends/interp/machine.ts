import { type Attrs, type Block, CompileError, type Op, type OpDef, type Value } from "../../ir/index.js";
import { type Access, type Fault, formatLane, type Launch, shortId, type Triple } from "./launch.js";
import type { Memory } from "./memory.js";
import { newTile, storageKey, type Tile } from "./tile.js";

/** Executes one op: it reads the tiles of its operands and overwrites those of its results. */
export type Action = () => void;

export interface Tiles {
  readonly operands: readonly Tile[];
  readonly results: readonly Tile[];
}

/** The meaning of a kind of op. It runs once for each op, so that the action has only the lanes left to do. */
type Rule<A extends Attrs = Attrs, N = unknown> = (op: Op<A, N>, tiles: Tiles, machine: Machine) => Action;
export type Rules = ReadonlyMap<OpDef, Rule>;

export function rule<A extends Attrs, N>(def: OpDef<A, N>, prepare: Rule<A, N>): [OpDef, Rule] {
  return [def, prepare as Rule];
}

/** A block that is ready to run: fill `args`, call `run`, and read `yielded`. */
export interface Region {
  readonly args: readonly Tile[];
  readonly yielded: readonly Tile[];
  readonly run: Action;
}

type Places = Pick<Access, "arrays" | "offsets">;

/** The state of one launch. Each value has a tile of its own for as long as it is live. */
export class Machine {
  program: Triple = [0, 0, 0];
  readonly #tiles = new Map<Value, Tile>();
  readonly #spare = new Map<string, Tile[]>();
  readonly #places = new Map<number, Places>();

  constructor(
    private readonly rules: Rules,
    readonly launch: Launch,
    readonly memory: Memory,
  ) {}

  readonly tileOf = (value: Value): Tile => this.#tiles.get(value) as Tile;

  prepare(block: Block): Region {
    for (const argument of block.args) this.#tiles.set(argument, newTile(argument.type));
    const actions: Action[] = [];
    const lastUses = lastUsesIn(block);
    for (const op of block.ops) {
      if (!op.has("terminator")) actions.push(this.actionFor(op));
      const watcher = this.launch.observer?.watch?.(op, this.tileOf);
      if (watcher) actions.push(watcher);
      if (!op.has("terminator")) for (const value of lastUses.get(op) ?? []) this.release(value);
    }
    const run = (): void => {
      for (const action of actions) action();
    };
    return { args: block.args.map(this.tileOf), yielded: block.terminator.operands.map(this.tileOf), run };
  }

  /** Room for where the lanes of an access lie. Accesses do not overlap in time, so those of one size share it. */
  placesFor(lanes: number): Places {
    const places = this.#places.get(lanes) ?? { arrays: new Int32Array(lanes), offsets: new Float64Array(lanes) };
    this.#places.set(lanes, places);
    return places;
  }

  /** Ends the launch, unless an observer takes the fault. */
  fail(fault: Omit<Fault, "program" | "location">): void {
    const { program, launch } = this;
    const message = `${fault.message} (${formatLane(shortId(program, launch.grid), fault.lane)})`;
    if (!launch.observer?.fault) throw new CompileError(message, fault.op.location);
    launch.observer.fault({ ...fault, message, program, location: fault.op.location });
  }

  private actionFor(op: Op): Action {
    const prepare = this.rules.get(op.def);
    if (!prepare) throw new CompileError(`the interpreter cannot run ${op.def.name}`, op.location);
    for (const result of op.results) {
      this.#tiles.set(result, this.#spare.get(storageKey(result.type))?.pop() ?? newTile(result.type));
    }
    return prepare(op, { operands: op.operands.map(this.tileOf), results: op.results.map(this.tileOf) }, this);
  }

  private release(value: Value): void {
    const key = storageKey(value.type);
    const spare = this.#spare.get(key) ?? [];
    spare.push(this.tileOf(value));
    this.#spare.set(key, spare);
  }
}

/** For each op of a block, the block's results that nothing after it needs. */
function lastUsesIn(block: Block): Map<Op, Value[]> {
  const lastUser = new Map<Value, Op>();
  for (const op of block.ops) {
    const nested = op.regions.flatMap((region) => region.walk()).flatMap(({ operands }) => operands);
    for (const value of [...op.results, ...op.operands, ...nested]) {
      if (value.op?.block === block) lastUser.set(value, op);
    }
  }
  const lastUses = new Map<Op, Value[]>(block.ops.map((op) => [op, []]));
  for (const [value, op] of lastUser) lastUses.get(op)?.push(value);
  return lastUses;
}
