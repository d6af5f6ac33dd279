// For code that runs once for each op or lane, where V8's own `Array.from` and `flat` take several times as long.

/** `[make(0), make(1), ...]`. */
export function generate<T>(length: number, make: (index: number) => T): T[] {
  const items: T[] = [];
  for (let index = 0; index < length; index++) items.push(make(index));
  return items;
}

export function concatenate<T>(lists: readonly (readonly T[])[]): T[] {
  const items: T[] = [];
  for (const list of lists) for (const item of list) items.push(item);
  return items;
}
