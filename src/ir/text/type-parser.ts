import { type Attr, type Attrs, isDictionary } from "../attributes.js";
import { LIMITS } from "../limits.js";
import {
  elementCount,
  isPowerOfTwo,
  isScalar,
  NUMBER_TYPES,
  opaqueType,
  pointerType,
  type ScalarType,
  type Shape,
  type Type,
  tensorType,
  vectorType,
  viewType,
} from "../types.js";
import { Scanner } from "./scanner.js";

/** Reads types and attributes, which may hold each other. */
export class TypeParser extends Scanner {
  readonly #aliases = new Map<string, Attr>();
  #isForAmd: boolean | undefined;
  /** In a function of arrays, a tensor may have any shape. */
  readsArrays = false;

  type(): Type {
    const start = this.offset;
    if (this.accept("!")) return this.dialectType(this.word());
    if (this.accept("tensor")) return this.between("<", ">", () => this.tensor());
    if (this.accept("vector")) return this.between("<", ">", () => this.vector());
    const name = this.take(/\w+/y, "a type");
    const wanted = name === "f8E4M3FNUZ" && !this.isForAmd() ? "f8E4M3FN" : name.replace(/^[su]i/, "i");
    const type = NUMBER_TYPES.find(({ text }) => text === wanted);
    if (!type) throw this.error(`'${name}' is not a type that tilec has`, this.since(start));
    return type;
  }

  types(): Type[] {
    return this.separated(() => this.type());
  }

  /** One type alone, or any number in parentheses. */
  resultTypes(): Type[] {
    return this.peek("(") ? this.list("(", ")", () => this.type()) : [this.type()];
  }

  attr(): Attr {
    if (this.peek('"')) return this.string();
    if (this.peek("{")) return this.dictionary();
    if (this.peek("[")) return this.list("[", "]", () => this.attr());
    if (this.peek("#")) return this.aliased();
    if (this.accept("array")) return this.between("<", ">", () => this.integerArray());
    if (this.accept("dense")) return this.dense();
    if (this.peek("true") || this.peek("false")) return this.word() === "true";
    return this.look(/[-\d]|Infinity|NaN/y) ? this.number() : this.type();
  }

  dictionary(): Attrs {
    return Object.fromEntries(this.list("{", "}", () => [this.name(), this.accept("=") ? this.attr() : true]));
  }

  optionalDictionary(): Attrs {
    return this.peek("{") ? this.dictionary() : {};
  }

  /** `#name = attribute`, any number of times. */
  aliasDefinitions(): void {
    while (this.accept("#")) {
      const name = this.word();
      this.expect("=");
      if (this.peek("loc")) this.skipLocation();
      else this.#aliases.set(name, this.attr());
    }
  }

  /** Up to 3.1, Triton gave NVIDIA's e4m3 the name of AMD's. */
  private isForAmd(): boolean {
    this.#isForAmd ??= /tt\.pointer_range|f8E5M2FNUZ/.test(this.source.text);
    return this.#isForAmd;
  }

  private skipAngles(): void {
    this.between("<", ">", () => {
      while (!this.peek(">")) {
        if (this.peek("<")) this.skipAngles();
        else this.take(/[^<>]+/y, "'>'");
      }
    });
  }

  private aliased(): Attr {
    const start = this.offset;
    this.expect("#");
    const name = this.word();
    // An attribute of another dialect, as in `#llvm.loop_licm<disable = true>`, is only ever a hint.
    if (name.includes(".")) {
      if (this.peek("<")) this.skipAngles();
      return true;
    }
    const attr = this.#aliases.get(name);
    if (attr === undefined) throw this.error("this alias is not defined", this.since(start));
    return attr;
  }

  private number(): Attr {
    const text = this.look(/-?Infinity|NaN/y) ? this.take(/-?\w+/y, "a number") : this.literal();
    const isWide = this.accept(":") && this.type().text === "i64";
    return isWide && /^-?\d+$/.test(text) ? BigInt(text) : Number(text);
  }

  private integerArray(): Attr {
    this.type();
    return this.accept(":") ? this.separated(() => Number(this.literal())) : [];
  }

  private dense(): Attr {
    const value = this.between("<", ">", () => this.attr());
    this.expect(":");
    this.type();
    return value;
  }

  /** What follows `!name`. */
  dialectType(name: string): Type {
    if (name === "view") return this.between("<", ">", () => viewType(this.shape(), this.scalar()));
    if (name === "tt.ptr") return this.between("<", ">", () => this.pointer());
    // Triton writes the elements of a descriptor with their sign.
    const sign = this.look(/<(?:tensor<)?[\dx]*ui/y) ? ["unsigned"] : [];
    // Since 3.8 the tile is not wrapped in `tensor<>`.
    const parameter = (): Attr => (this.look(/\d+x/y) ? this.tensor() : this.attr());
    return opaqueType(name, this.peek("<") ? [...this.list("<", ">", parameter), ...sign] : []);
  }

  private pointer(): Type {
    const type = this.peek("tensor") ? opaqueType("tt.ptr", [this.type()]) : pointerType(this.scalar());
    // The address space is a number or a name.
    if (this.accept(",")) this.attr();
    return type;
  }

  private tensor(): Type {
    const shape = this.shape();
    if (shape.length === 0) throw this.expected("the size of an axis");
    const element = this.scalar();
    const layout = this.accept(",") ? this.attr() : undefined;
    if (layout !== undefined && !isDictionary(layout)) throw this.error("a layout must be a dictionary");
    return tensorType(shape, element, layout);
  }

  private vector(): Type {
    return vectorType(Number.parseInt(this.take(/[1-9]\d{0,3}x/y, "a number of lanes"), 10), this.scalar());
  }

  private shape(): Shape {
    const start = this.offset;
    const shape = this.take(/(?:\d+x)*/y, "a shape")
      .split("x")
      .slice(0, -1)
      .map(Number);
    if (this.readsArrays && shape.every(Number.isSafeInteger)) return shape;
    if (shape.every(isPowerOfTwo) && elementCount(shape) <= LIMITS.tileElements) return shape;
    const rule = `each size must be a power of two, and their product at most ${LIMITS.tileElements}`;
    throw this.error(`${shape.join("x")} is not the shape of a tile`, this.since(start), rule);
  }

  private scalar(): ScalarType {
    const start = this.offset;
    const type = this.type();
    if (!isScalar(type)) throw this.error(`expected a scalar type, but found ${type.text}`, this.since(start));
    return type;
  }
}
