// Prints the body of `main`: a `let` for each value, and a `var` for each that control flow hands on.
import {
  arith,
  type Block,
  elementOf,
  i32,
  type Lane,
  nameHintOf,
  numberOf,
  type Op,
  type OpDef,
  type OpOf,
  scf,
  TextWriter,
  tt,
  UniqueNames,
  type Value,
  vector,
} from "../../ir/index.js";
import { ARITHMETIC } from "./arithmetic.js";
import { type Environment, MEMORY } from "./memory.js";
import { bitsLiteral, hasLiteral, literal, matrixTypeName, shaped, typeName } from "./types.js";

const isZero = (lane: Lane): boolean => lane === 0;
const isOversized = (lane: Lane): boolean => Number(lane) >>> 0 >= 32;

/** WGSL refuses these right operands if it can see that they are constants. */
const REFUSED_OPERANDS = new Map<OpDef, (lane: Lane) => boolean>([
  ...[arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI].map((def) => [def, isZero] as const),
  ...[arith.ShLI, arith.ShRSI, arith.ShRUI].map((def) => [def, isOversized] as const),
]);

export class BodyPrinter {
  readonly writer = new TextWriter();
  private readonly texts = new Map<Value, string>();
  /** The values whose text is a constant expression, and those whose text reads a `var` that may yet change. */
  private readonly constants = new Set<Value>();
  private readonly changing = new Set<Value>();
  private readonly names = new UniqueNames();
  private unnamed = 0;

  constructor(private readonly environment: Environment) {}

  block(block: Block): void {
    for (let op = block.first; op && !op.has("terminator"); op = op.next) this.op(op);
  }

  private op(op: Op): void {
    if (op.is(arith.Constant)) this.constant(op, [op.attrs.value].flat());
    else if (op.is(vector.Extract)) this.inline(op, (source) => `${source}.${"xyzw"[op.attrs.lane]}`);
    else if (op.is(vector.Splat)) this.inline(op, (source) => `${typeName(op.result.type)}(${source})`);
    else if (op.is(scf.If)) this.ifElse(op);
    else if (op.is(scf.For)) this.forLoop(op);
    else if (op.is(scf.While)) this.whileLoop(op);
    else if (!op.is(tt.Assume)) this.plain(op);
  }

  private readonly textOf = (value: Value): string => this.texts.get(value) as string;

  private freshName(value?: Value): string {
    const hint = value && nameHintOf(value);
    return hint ? this.names.fresh(`v_${hint}`) : `v${this.unnamed++}`;
  }

  private bind(text: string, op: Op, value?: Value): string {
    const name = this.freshName(value);
    this.writer.line(`let ${name} = ${text};`, op.location);
    return name;
  }

  private constant(op: Op, lanes: readonly Lane[]): void {
    const { result } = op;
    const element = elementOf(result.type);
    const spell = (each: readonly string[], name: string): string =>
      result.type.kind === "vector" ? `${shaped(result.type, name)}(${each.join(", ")})` : each[0];
    if (lanes.every((lane) => hasLiteral(lane, element))) {
      this.texts.set(
        result,
        spell(
          lanes.map((lane) => literal(lane, element)),
          typeName(element),
        ),
      );
      this.constants.add(result);
    } else {
      const bits = this.bind(spell(lanes.map(bitsLiteral), typeName(i32)), op);
      this.texts.set(result, this.bind(`bitcast<${typeName(result.type)}>(${bits})`, op, result));
    }
  }

  private inline({ operands: [source], result }: Op, spell: (source: string) => string): void {
    this.texts.set(result, spell(this.textOf(source)));
    for (const kind of [this.constants, this.changing]) if (kind.has(source)) kind.add(result);
  }

  private plain(op: Op): void {
    const operands = op.operands.map(this.textOf);
    const memory = MEMORY.get(op.def)?.(operands, op, this.environment);
    if (memory?.kind === "alias") this.texts.set(op.result, memory.text);
    else if (memory?.kind === "statement") this.writer.line(memory.text, op.location);
    else if (memory?.kind === "procedure") {
      this.texts.set(op.result, this.freshName(op.result));
      for (const line of memory.lines(this.textOf(op.result))) this.writer.line(line, op.location);
    } else if (memory && op.result.users.size === 0) this.writer.line(`_ = ${memory.text};`, op.location);
    else this.texts.set(op.result, this.bind(memory?.text ?? this.arithmetic(op, operands), op, op.result));
  }

  /** WGSL evaluates constant expressions itself, and refuses one that overflows. A `let` is never one. */
  private arithmetic(op: Op, operands: readonly string[]): string {
    const spell = ARITHMETIC.get(op.def);
    if (!spell) throw new Error(`${op.def.name} has no WGSL form`);
    const last = op.operands.at(-1) as Value;
    const lanes = [last.definedBy(arith.Constant)?.attrs.value ?? []].flat();
    const isRefused = lanes.some((lane) => REFUSED_OPERANDS.get(op.def)?.(lane));
    const isConstant = op.operands.every((operand) => this.constants.has(operand));
    return spell(isRefused || isConstant ? operands.with(-1, this.bind(this.textOf(last), op)) : operands, op);
  }

  /** Every `var` gets an initialiser: some drivers keep what it held on the last trip of a loop. */
  private declare(op: Op, values: readonly Value[], initial: readonly Value[] = []): string[] {
    return values.map((value, index) => {
      const { type } = value;
      const zero = (): string =>
        `${type.kind === "opaque" ? matrixTypeName(type, this.environment.target) : typeName(type)}()`;
      const name = this.freshName(value);
      this.writer.line(`var ${name} = ${initial[index] ? this.textOf(initial[index]) : zero()};`, op.location);
      this.texts.set(value, name);
      return name;
    });
  }

  private alias(values: readonly Value[], names: readonly string[]): void {
    for (const [index, value] of values.entries()) this.texts.set(value, names[index]);
  }

  /** Assigns all at once, as a terminator does. */
  private assign(terminator: Op, names: readonly string[], values: readonly Value[] = terminator.operands): void {
    const texts = values.map((value, index) => {
      const text = this.textOf(value);
      return this.changing.has(value) && text !== names[index] ? this.bind(text, terminator) : text;
    });
    for (const [index, name] of names.entries()) {
      if (texts[index] !== name) this.writer.line(`${name} = ${texts[index]};`, terminator.parent?.location);
    }
  }

  private nested(opening: string, op: Op, write: () => void): void {
    this.writer.line(`${opening} {`, op.location);
    this.writer.indented(write);
  }

  private ifElse(op: OpOf<typeof scf.If>): void {
    const [ifTrue, ifFalse] = op.regions;
    const isBare = ifFalse.first === ifFalse.last;
    const names = this.declare(op, op.results, isBare ? ifFalse.terminator.operands : []);
    const arm = (region: Block) => (): void => {
      this.block(region);
      this.assign(region.terminator, names);
    };
    this.nested(`if ${this.textOf(op.named.condition)}`, op, arm(ifTrue));
    if (!isBare) this.nested("} else", op, arm(ifFalse));
    this.writer.line("}", op.location);
  }

  private forLoop(op: OpOf<typeof scf.For>): void {
    const [body] = op.regions;
    const [counter, ...carried] = body.args;
    const names = this.declare(op, op.results, op.named.initial);
    const index = this.freshName(counter);
    this.alias(body.args, [index, ...names]);
    for (const value of carried) this.changing.add(value);
    const [start, end, step] = op.operands.map(this.textOf);
    const isUnsigned = [op.named.start, op.named.end].every((bound) => (numberOf(bound) ?? -1) >= 0);
    const test = isUnsigned ? `${index} < ${end}` : `i32(${index}) < i32(${end})`;
    this.nested(
      `for (var ${index} = ${start}; ${test}; ${step === "1u" ? `${index}++` : `${index} += ${step}`})`,
      op,
      () => {
        this.block(body);
        this.assign(body.terminator, names);
      },
    );
    this.writer.line("}", op.location);
  }

  private whileLoop(op: Op): void {
    const [test, body] = op.regions;
    const carried = this.declare(op, test.args, op.operands);
    const tested = this.declare(op, op.results);
    this.alias(body.args, tested);
    const [condition, ...handed] = test.terminator.operands;
    this.nested("loop", op, () => {
      this.block(test);
      this.assign(test.terminator, tested, handed);
      this.writer.line(`if !${this.textOf(condition)} { break; }`, op.location);
      this.block(body);
      this.assign(body.terminator, carried);
    });
    this.writer.line("}", op.location);
  }
}
