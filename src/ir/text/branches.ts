/**
 * Triton prints an early `return` as blocks and branches. They never form a loop, so they can be made structured:
 * a block that one branch leads to moves into that arm of an `scf.if`. A block that several lead to follows the
 * block that dominates it, and runs if it is the one that was chosen. Each arm yields that choice, with the
 * arguments of all such blocks and the function's results.
 */
import { Builder } from "../builder.js";
import { Block, type Value } from "../core.js";
import { type OpDef, typesOf } from "../definition.js";
import { CompileError } from "../diagnostics.js";
import { tt } from "../dialects/index.js";
import { LIMITS } from "../limits.js";
import type { Location } from "../location.js";
import type { Type } from "../types.js";

export interface Branch {
  readonly condition?: Value;
  readonly targets: readonly { readonly label: string; readonly args: readonly Value[] }[];
  readonly location: Location;
}

export interface LabelledBlock {
  readonly label?: string;
  readonly block: Block;
  readonly location: Location;
  /** Absent if the block returns. */
  readonly branch?: Branch;
}

interface Node extends LabelledBlock {
  readonly predecessors: Node[];
  /** The blocks with several predecessors that this one is the nearest to dominate, in an order they can run in. */
  readonly joins: Node[];
  dominator?: Node;
}

export function structureBranches(blocks: readonly LabelledBlock[]): Block {
  if (blocks.length > LIMITS.irBlocks)
    throw new CompileError(`there are over ${LIMITS.irBlocks} blocks`, blocks[0].location);
  const nodes: Node[] = blocks.map((block) => ({ ...block, predecessors: [], joins: [] }));
  const byLabel = new Map(nodes.map((node) => [node.label, node]));
  const order = orderBlocks(nodes[0], byLabel);
  for (const node of order.slice(1)) {
    node.dominator = node.predecessors.reduce((a, b) => commonDominator(a, b, order));
    if (isJoin(node)) node.dominator.joins.push(node);
  }
  return new Structurer(order, byLabel).run();
}

const isJoin = (node: Node): boolean => node.predecessors.length > 1;

/** The blocks that can be reached, each after all that lead to it. */
function orderBlocks(entry: Node, byLabel: ReadonlyMap<string | undefined, Node>): Node[] {
  const [started, finished] = [new Set<Node>(), new Set<Node>()];
  const visit = (node: Node): void => {
    started.add(node);
    const { branch } = node;
    if (!branch && !node.block.last?.has("terminator")) {
      throw new CompileError("this block must end in a branch or a return", node.location);
    }
    for (const { label, args } of branch?.targets ?? []) {
      const target = byLabel.get(label);
      const refuse = (message: string): CompileError => new CompileError(message, branch?.location);
      if (!target) throw refuse(`there is no block ${label}`);
      if (started.has(target) && !finished.has(target)) throw refuse("a loop must be an scf.for or an scf.while");
      if (!sameTypes(args, target.block.args)) throw refuse(`these are not the arguments that ${label} takes`);
      target.predecessors.push(node);
      if (!started.has(target)) visit(target);
    }
    finished.add(node);
  };
  visit(entry);
  return [...finished].reverse();
}

function sameTypes(a: readonly Value[], b: readonly Value[]): boolean {
  return a.length === b.length && a.every(({ type }, index) => type === b[index].type);
}

function commonDominator(a: Node, b: Node, order: readonly Node[]): Node {
  if (a === b) return a;
  const [earlier, later] = order.indexOf(a) < order.indexOf(b) ? [a, b] : [b, a];
  return commonDominator(earlier, later.dominator as Node, order);
}

/** Where control goes next: the number of a join or of the exit, then the arguments of each of those. */
type Transfer = readonly Value[];

class Structurer {
  readonly #result = new Block();
  readonly #builder = new Builder(this.#result);
  /** The argument types of each join, and last those of the exit. */
  readonly #destinations: readonly (readonly Type[])[];
  readonly #joins: readonly Node[];
  readonly #exit: OpDef;
  /** What each block's argument has become. Branches are not ops, so they do not follow a replacement. */
  readonly #bound = new Map<Value, Value>();

  constructor(
    private readonly order: readonly Node[],
    private readonly byLabel: ReadonlyMap<string | undefined, Node>,
  ) {
    this.#joins = order.filter(isJoin);
    const { def, operands: returned } = order[order.length - 1].block.terminator;
    this.#exit = def;
    this.#destinations = [...this.#joins.map(({ block }) => typesOf(block.args)), typesOf(returned)];
  }

  run(): Block {
    const [entry] = this.order;
    const args = entry.block.args.map(({ type, name }) => this.#result.addArgument(type, name));
    const transfer = this.place(entry, args);
    this.#builder.op(this.#exit, this.argumentsFor(this.#joins.length, transfer));
    return this.#result;
  }

  private place(node: Node, args: readonly Value[]): Transfer {
    const builder = this.#builder;
    for (const [index, arg] of node.block.args.entries()) {
      arg.replaceUses(args[index]);
      this.#bound.set(arg, args[index]);
    }
    for (const op of node.block.ops) builder.block.insert(op);
    builder.location = node.branch?.location ?? node.location;
    let transfer = this.leave(node);
    for (const join of node.joins) {
      const [number, before] = [this.#joins.indexOf(join), transfer];
      const enter = (): Transfer => this.place(join, this.argumentsFor(number, before));
      transfer = builder.ifElse(builder.compare("eq", before[0], number), enter, () => before);
    }
    return transfer;
  }

  private leave({ branch }: Node): Transfer {
    if (!branch) {
      const exit = this.#builder.block.terminator;
      const returned = exit.operands;
      exit.erase();
      return this.transferTo(this.#joins.length, returned);
    }
    const current = (value: Value): Value => this.#bound.get(value) ?? value;
    const [first, second] = branch.targets.map(({ label, args }) => (): Transfer => {
      const target = this.byLabel.get(label) as Node;
      const passed = args.map(current);
      return isJoin(target) ? this.transferTo(this.#joins.indexOf(target), passed) : this.place(target, passed);
    });
    return branch.condition ? this.#builder.ifElse(current(branch.condition), first, second) : first();
  }

  private transferTo(destination: number, args: readonly Value[]): Transfer {
    const unused = (type: Type): Value => this.#builder.value(tt.Poison, [], {}, type);
    const slots = this.#destinations.flatMap((types, number) => (number === destination ? args : types.map(unused)));
    return [this.#builder.int(destination), ...slots];
  }

  private argumentsFor(destination: number, transfer: Transfer): Value[] {
    const start = 1 + this.#destinations.slice(0, destination).flat().length;
    return transfer.slice(start, start + this.#destinations[destination].length);
  }
}
