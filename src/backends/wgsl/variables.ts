// The `var`s of a shader. WGSL promises room for only so many in one function, and Safari gives no more.
import type { Type } from "../../ir/index.js";

const BYTES_PER_FUNCTION = 8192;
/** Up to here each variable is declared where it is needed, which reads best. Later ones are reused. */
const BYTES_IN_PLACE = BYTES_PER_FUNCTION / 2;
/** A value that steers control flow is never a whole quad, and WGSL sees it as uniform only in a variable of its own. */
const BYTES_KEPT_FROM_QUADS = 1024;
const LARGEST_VARIABLE = 16;

export interface Variable {
  readonly name: string;
  /** The type, if other values will use the variable afterwards. */
  readonly sharedAs?: string;
}

const bytesOf = (type: Type): number =>
  type.kind === "opaque" ? 0 : type.kind !== "vector" ? 4 : type.lanes > 2 ? 16 : 8;

export class Variables {
  /** Declarations for the start of the body. */
  readonly shared: string[] = [];
  /** The members of structs that the body's callers declare, one each, for what is alive at once and does not fit. */
  readonly banks: string[][] = [];
  private readonly free = new Map<string, Variable[]>();
  private bytes = 0;

  take(type: Type, typeName: string, freshName: () => string): Variable {
    const size = bytesOf(type);
    if (size === 0 || this.bytes + size <= BYTES_IN_PLACE) {
      this.bytes += size;
      return { name: freshName() };
    }
    return this.free.get(typeName)?.pop() ?? { name: this.declareShared(size, typeName), sharedAs: typeName };
  }

  release(variable: Variable): void {
    const { sharedAs } = variable;
    if (sharedAs && !this.free.get(sharedAs)?.push(variable)) this.free.set(sharedAs, [variable]);
  }

  private declareShared(size: number, typeName: string): string {
    if (this.bytes + size <= BYTES_PER_FUNCTION - (size === LARGEST_VARIABLE ? BYTES_KEPT_FROM_QUADS : 0)) {
      const name = `t${this.shared.length}`;
      this.bytes += size;
      this.shared.push(`var ${name}: ${typeName};`);
      return name;
    }
    if ((this.banks.at(-1)?.length ?? Infinity) * LARGEST_VARIABLE >= BYTES_PER_FUNCTION) this.banks.push([]);
    const bank = this.banks.length - 1;
    const member = `m${this.banks[bank].length}`;
    this.banks[bank].push(`${member}: ${typeName},`);
    return `(*bank${bank}).${member}`;
  }
}
