import {
  arith,
  constantOf,
  definePattern,
  elementOf,
  isConstant,
  type Lane,
  type OpDef,
  type Pattern,
  readingAs,
  type ScalarType,
  toLane,
  tt,
  type Value,
} from "../../ir/index.js";

const isAnyConstant = (value: Value): boolean => value.definedBy(arith.Constant) !== undefined;

/** c + x becomes x + c, and c < x becomes x > c, so that other patterns need look on one side only. */
const constantToTheRight = (root: Pattern["root"]): Pattern =>
  definePattern({
    root,
    rewrite({ def, operands: [lhs, rhs], attrs, result }, builder) {
      if (!isAnyConstant(lhs) || isAnyConstant(rhs)) return undefined;
      const predicate = attrs.predicate && arith.mirrored(attrs.predicate as arith.IntPredicate);
      return builder.value(def, [rhs, lhs], predicate ? { predicate } : attrs, result.type);
    },
  });

/** (x + c) + d becomes x + (c + d). */
const gatherConstants = definePattern({
  root: [arith.AddI, arith.MulI, arith.AndI, arith.OrI, arith.XOrI],
  rewrite({ def, operands: [lhs, rhs] }, builder) {
    const inner = lhs.definedBy(def)?.operands;
    if (!inner || !isAnyConstant(inner[1]) || !isAnyConstant(rhs)) return undefined;
    return builder.binary(def, inner[0], builder.binary(def, inner[1], rhs));
  },
});

/** (x + y) - y becomes x. */
const cancelSum = definePattern({
  root: arith.SubI,
  rewrite({ operands: [lhs, rhs] }) {
    const terms = lhs.definedBy(arith.AddI)?.operands;
    return terms?.includes(rhs) ? terms[1 - terms.indexOf(rhs)] : undefined;
  },
});

/** Two integer casts in a row become one. */
const mergeCasts = definePattern({
  root: [arith.ExtSI, arith.ExtUI, arith.TruncI],
  rewrite({ def, operands: [{ op: inner }], result }, builder) {
    if (!inner || (inner.def !== def && !isExtension(inner.def))) return undefined;
    if (def === arith.ExtUI && inner.def === arith.ExtSI) return undefined;
    const [source] = inner.operands;
    const element = elementOf(result.type);
    return builder.cast(elementOf(source.type).bits > element.bits ? arith.TruncI : inner.def, source, element);
  },
});

const isExtension = (def: OpDef): boolean => def === arith.ExtSI || def === arith.ExtUI;

/** A comparison of extended integers is made before they are extended. */
const narrowComparison = definePattern({
  root: arith.CmpI,
  rewrite({ operands: [{ op: extension }, rhs], attrs: { predicate } }, builder) {
    if (!extension || !isExtension(extension.def)) return undefined;
    const [lhs] = extension.operands;
    const constant = constantOf(rhs);
    const other = rhs.definedBy(extension.def)?.source;
    const unsigned = extension.def === arith.ExtUI;
    const fits = constant !== undefined && survivesNarrowing(constant, elementOf(lhs.type), extension.def);
    const narrowed = fits ? constant : other?.type === lhs.type ? other : undefined;
    if (narrowed === undefined) return undefined;
    return builder.compare(unsigned ? (predicate.replace(/^s/, "u") as arith.IntPredicate) : predicate, lhs, narrowed);
  },
});

function survivesNarrowing(lane: Lane, narrow: ScalarType, extension: OpDef): boolean {
  const read = readingAs(extension === arith.ExtUI ? "unsigned" : "signed", narrow.bits);
  return BigInt(read(toLane(lane, narrow))) === BigInt(lane);
}

/** For a bool, b != false is b. */
const dropBoolTest = definePattern({
  root: arith.CmpI,
  rewrite: ({ operands: [lhs, rhs], attrs, result }) =>
    lhs.type === result.type && attrs.predicate === "ne" && isConstant(rhs, 0) ? lhs : undefined,
});

/** An array is never at the null address, so `if bias_ptr:` holds. WebGPU could not ask, as it has no addresses. */
const arrayIsNotNull = definePattern({
  root: arith.CmpI,
  rewrite({ operands: [lhs, rhs], attrs: { predicate }, result }, builder) {
    if ((predicate !== "eq" && predicate !== "ne") || !isConstant(rhs, 0)) return undefined;
    let pointer = lhs.definedBy(tt.PtrToInt)?.named.source;
    while (pointer?.op?.is(tt.AddPtr)) pointer = pointer.op.named.pointer;
    const func = pointer && !pointer.op ? pointer.block?.parent : undefined;
    const isArray = func?.is(tt.Func) && func.attrs.visibility === "public";
    return isArray ? builder.constant(Number(predicate === "ne"), result.type) : undefined;
  },
});

/** c + dot(a, b, 0) becomes dot(a, b, c), so that the product is accumulated in place. */
const accumulateInDot = definePattern({
  root: [arith.AddF, arith.AddI],
  rewrite({ operands, block }, builder) {
    for (const [addend, product] of [operands, operands.toReversed()]) {
      const dot = product.definedBy(tt.Dot);
      if (!dot || dot.block !== block || product.users.size > 1 || addend === product) continue;
      const [a, b, accumulator] = dot.operands;
      if (isConstant(accumulator, 0)) return builder.value(tt.Dot, [a, b, addend], dot.attrs);
    }
    return undefined;
  },
});

export const arithmeticPatterns: readonly Pattern[] = [
  constantToTheRight("commutative"),
  constantToTheRight([arith.CmpI, arith.CmpF] as OpDef[]),
  gatherConstants,
  cancelSum,
  mergeCasts,
  narrowComparison,
  dropBoolTest,
  arrayIsNotNull,
  accumulateInDot,
];
