/** The decisions that made one part of a kernel, such as a statement or an expression, and its parts in turn. */
export interface Part {
  readonly label: string;
  /** Stays the same while other parts come and go, so that names made from it do too. */
  readonly id: number;
  readonly decisions: (string | number)[];
  readonly parts: Part[];
}

/** Numbers from 0 up to 1, by Mulberry32. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const REPLAYED_IDS = 1000;

/**
 * The generator's only source of chance. It records what it decides, and can replay a record that has been cut or
 * changed: wherever that no longer fits, it takes the first and simplest option. So any record gives a valid kernel.
 */
export class Choices {
  readonly record: Part = { label: "kernel", id: 0, decisions: [], parts: [] };
  private current = this.record;
  private readonly random: (() => number) | undefined;
  private replaying: Part | undefined;
  private readonly usedIds = new Set([0]);

  constructor(source: number | Part) {
    if (typeof source === "number") this.random = seededRandom(source);
    else this.replaying = source;
  }

  /** Of the part that is being made. */
  get id(): number {
    return this.current.id;
  }

  /** Options of weight 0 are ruled out. */
  weighted<T extends string | number>(options: readonly (readonly [T, number])[]): T {
    const open = options.filter(([, weight]) => weight > 0);
    const replayed = this.replaying?.decisions[this.current.decisions.length];
    let left = (this.random?.() ?? 0) * open.reduce((total, [, weight]) => total + weight, 0);
    const isChosen = ([option, weight]: readonly [T, number]): boolean => {
      left -= weight;
      return this.random ? left < 0 : option === replayed;
    };
    const [choice] = open.find(isChosen) ?? open[0];
    this.current.decisions.push(choice);
    return choice;
  }

  pick<const T extends string | number>(options: readonly T[]): T {
    return this.weighted(options.map((option) => [option, 1]));
  }

  pickNamed<T extends { readonly name: string }>(options: readonly T[]): T {
    const name = this.pick(options.map((option) => option.name));
    return options.find((option) => option.name === name) as T;
  }

  int(low: number, high: number): number {
    const replayed = Number(this.replaying?.decisions[this.current.decisions.length]);
    const kept = replayed >= low && replayed <= high ? replayed : low;
    const choice = this.random ? low + Math.floor(this.random() * (high - low + 1)) : kept;
    this.current.decisions.push(choice);
    return choice;
  }

  chance(probability: number): boolean {
    return (
      this.weighted([
        [0, 1 - probability],
        [1, probability],
      ]) === 1
    );
  }

  part<T>(label: string, make: () => T): T {
    const [outer, outerReplayed] = [this.current, this.replaying];
    const place = outer.parts.filter((part) => part.label === label).length;
    this.replaying = this.replayedParts(label)[place];
    this.current = { label, id: this.replaying?.id ?? this.freshId(), decisions: [], parts: [] };
    this.usedIds.add(this.current.id);
    outer.parts.push(this.current);
    const made = make();
    [this.current, this.replaying] = [outer, outerReplayed];
    return made;
  }

  /** From `low` to `high` parts; a replay has as many as are left in the record. */
  list(label: string, [low, high]: readonly [number, number], make: () => void): void {
    const count = this.random ? low + Math.floor(this.random() * (high - low + 1)) : this.replayedParts(label).length;
    for (let index = 0; index < count; index++) this.part(label, make);
  }

  private replayedParts(label: string): Part[] {
    return this.replaying?.parts.filter((part) => part.label === label) ?? [];
  }

  private freshId(): number {
    return this.random ? this.usedIds.size : Math.max(REPLAYED_IDS, ...this.usedIds) + 1;
  }
}
