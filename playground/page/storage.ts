// What the browser keeps for the page. It may refuse to, and the page then works without.

type Area = "localStorage" | "sessionStorage";

export function recall(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(`tilec.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** `undefined` forgets the key. */
export function remember(area: Area, key: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(`tilec.${key}`);
    else window[area].setItem(`tilec.${key}`, value);
  } catch {
    // Storage is blocked or full.
  }
}
