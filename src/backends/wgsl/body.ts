// Prints the body of `main`: a `let` for each value, and a `var` for each that control flow hands on.
import {
  arith,
  type Block,
  elementOf,
  f32,
  gpu,
  HALF_WORD,
  i32,
  type Lane,
  nameHintOf,
  type Op,
  type OpDef,
  type OpOf,
  scf,
  TextWriter,
  type Type,
  tripCount,
  tt,
  UniqueNames,
  type Value,
  vector,
} from "../../ir/index.js";
import { ARITHMETIC } from "./arithmetic.js";
import { type Environment, MEMORY } from "./memory.js";
import { bitsLiteral, hasLiteral, literal, matrixTypeName, shaped, typeName } from "./types.js";
import { type Variable, Variables } from "./variables.js";

/** A zero that no compiler can see through. It is declared only if `BodyPrinter.usesZero`. */
export const OPAQUE_ZERO = "let zero = u32(args.grid.x == 0u);";

const isZero = (lane: Lane): boolean => lane === 0;
const isOversized = (lane: Lane): boolean => Number(lane) >>> 0 >= 32;

/** WGSL refuses these right operands if it can see that they are constants. */
const REFUSED_OPERANDS = new Map<OpDef, (lane: Lane) => boolean>([
  ...[arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI, arith.DivF].map((def) => [def, isZero] as const),
  ...[arith.ShLI, arith.ShRSI, arith.ShRUI].map((def) => [def, isOversized] as const),
]);

export class BodyPrinter {
  readonly writer = new TextWriter();
  readonly variables = new Variables();
  usesZero = false;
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
      this.texts.set(
        result,
        this.bind(this.hidden(spell(lanes.map(bitsLiteral), typeName(i32)), result.type), op, result),
      );
    }
  }

  /** The value that has these constant bits, as an expression that is evaluated only when the shader runs. */
  private hidden(bits: string, type: Type): string {
    this.usesZero = true;
    const words = `${bits} | ${type.kind === "vector" ? `${shaped(type, "u32")}(zero)` : "zero"}`;
    if (elementOf(type) === i32) return words;
    return elementOf(type) === f32 ? `bitcast<${typeName(type)}>(${words})` : `${typeName(type)}(${words})`;
  }

  private inline({ operands: [source], result }: Op, spell: (source: string) => string): void {
    this.texts.set(result, spell(this.textOf(source)));
    for (const kind of [this.constants, this.changing]) if (kind.has(source)) kind.add(result);
  }

  /** WGSL refuses a constant f16 that is infinite or NaN, and Dawn drops the sign of one that is zero. */
  private operandsOf(op: Op): string[] {
    const texts = op.operands.map(this.textOf);
    const storesHalf = op.is(gpu.Store) && this.environment.shader.bindings[op.attrs.binding].words === HALF_WORD;
    return storesHalf && this.constants.has(op.named.value) ? texts.with(1, this.hidden(texts[1], i32)) : texts;
  }

  private plain(op: Op): void {
    const operands = this.operandsOf(op);
    const memory = MEMORY.get(op.def)?.(operands, op, this.environment);
    if (memory?.kind === "alias") this.texts.set(op.result, memory.text);
    else if (memory?.kind === "statement") this.writer.line(memory.text, op.location);
    else if (memory?.kind === "procedure") {
      const [variable] = this.take(op.results);
      const [first, ...others] = memory.lines(variable.name);
      for (const line of [`${this.start(variable, op.result)}; ${first}`, ...others])
        this.writer.line(line, op.location);
      this.release(op, [variable]);
    } else if (memory && op.result.users.size === 0) this.writer.line(`_ = ${memory.text};`, op.location);
    else this.texts.set(op.result, this.bind(memory?.text ?? this.arithmetic(op, operands), op, op.result));
  }

  /** WGSL evaluates constant expressions itself, and refuses one that overflows or is not a number. */
  private arithmetic(op: Op, operands: readonly string[]): string {
    const spell = ARITHMETIC.get(op.def);
    if (!spell) throw new Error(`${op.def.name} has no WGSL form`);
    const last = op.operands.at(-1) as Value;
    const lanes = [last.definedBy(arith.Constant)?.attrs.value ?? []].flat();
    const isRefused = lanes.some((lane) => REFUSED_OPERANDS.get(op.def)?.(lane));
    const isConstant = op.operands.every((operand) => this.constants.has(operand));
    if (!isRefused && !isConstant) return spell(operands, op);
    const convert = elementOf(last.type) === f32 ? `bitcast<${shaped(last.type, "u32")}>` : shaped(last.type, "u32");
    return spell(operands.with(-1, this.bind(this.hidden(`${convert}(${this.textOf(last)})`, last.type), op)), op);
  }

  private typeNameOf({ type }: Value): string {
    return type.kind === "opaque" ? matrixTypeName(type, this.environment.target) : typeName(type);
  }

  private take(values: readonly Value[]): Variable[] {
    return values.map((value) => {
      const variable = this.variables.take(value.type, this.typeNameOf(value), () => this.freshName(value));
      this.texts.set(value, variable.name);
      return variable;
    });
  }

  /** Every `var` gets a first value: some drivers keep what it held on the last trip of a loop. */
  private start({ name, sharedAs }: Variable, value: Value, initial?: Value): string {
    return `${sharedAs ? "" : "var "}${name} = ${initial ? this.textOf(initial) : `${this.typeNameOf(value)}()`}`;
  }

  private declare(op: Op, values: readonly Value[], initial: readonly Value[] = []): Variable[] {
    const variables = this.take(values);
    for (const [index, variable] of variables.entries()) {
      this.writer.line(`${this.start(variable, values[index], initial[index])};`, op.location);
    }
    return variables;
  }

  /** The first variables hold the op's results, which are copied out of those that others will use. */
  private release(op: Op, variables: readonly Variable[]): void {
    for (const [index, variable] of variables.entries()) {
      const result = op.results[index];
      if (result && variable.sharedAs) this.texts.set(result, this.bind(variable.name, op, result));
      this.variables.release(variable);
    }
  }

  private alias(values: readonly Value[], variables: readonly Variable[]): void {
    for (const [index, value] of values.entries()) this.texts.set(value, variables[index].name);
  }

  /** Assigns all at once, as a terminator does. */
  private assign(terminator: Op, variables: readonly Variable[], values: readonly Value[] = terminator.operands): void {
    const names = variables.map(({ name }) => name);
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
    const variables = this.declare(op, op.results, isBare ? ifFalse.terminator.operands : []);
    const arm = (region: Block) => (): void => {
      this.block(region);
      this.assign(region.terminator, variables);
    };
    this.nested(`if ${this.textOf(op.named.condition)}`, op, arm(ifTrue));
    if (!isBare) this.nested("} else", op, arm(ifFalse));
    this.writer.line("}", op.location);
    this.release(op, variables);
  }

  /** It counts down to zero. Dawn sees that such a loop ends, and gives any other a second counter and a second exit. */
  private forLoop(op: OpOf<typeof scf.For>): void {
    const [body] = op.regions;
    const [counter, ...carried] = body.args;
    const variables = this.declare(op, op.results, op.named.initial);
    const [index] = this.declare(op, [counter], [op.named.start]);
    const left = this.variables.take(i32, "u32", () => this.names.fresh("left"));
    this.alias(carried, variables);
    for (const value of carried) this.changing.add(value);
    const first = `${left.sharedAs ? "" : "var "}${left.name} = ${this.trips(op, index.name)}`;
    this.nested(`for (${first}; ${left.name} > 0u; ${left.name}--)`, op, () => {
      this.block(body);
      this.assign(body.terminator, variables);
      this.writer.line(`${index.name} += ${this.textOf(op.named.step)};`, op.location);
    });
    this.writer.line("}", op.location);
    this.release(op, [...variables, index, left]);
  }

  private trips(loop: OpOf<typeof scf.For>, start: string): string {
    const known = tripCount(loop);
    if (known !== undefined) return `${known}u`;
    const [end, step] = [loop.named.end, loop.named.step].map(this.textOf);
    const trips = step === "1u" ? `${end} - ${start}` : `(${end} - ${start} - 1u) / ${step} + 1u`;
    return `select(0u, ${trips}, i32(${start}) < i32(${end}))`;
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
    this.release(op, [...tested, ...carried]);
  }
}
