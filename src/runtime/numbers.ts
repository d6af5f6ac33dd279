/** `a / b`, rounded up: the number of blocks of size `b` that cover `a` elements. */
export function cdiv(a: number, b: number): number {
  return Math.ceil(a / b);
}

export function roundUp(value: number, multiple: number): number {
  return cdiv(value, multiple) * multiple;
}

export function roundDown(value: number, multiple: number): number {
  return value - (value % multiple);
}

/** Sizes come in eight steps to each doubling, so that buffers which grow little by little are few. */
export function sizeClass(bytes: number, finestStep: number): number {
  return roundUp(bytes, Math.max(finestStep, 2 ** (Math.floor(Math.log2(bytes)) - 3)));
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
