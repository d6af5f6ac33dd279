/** 16 hex digits that tell texts apart. It guards against accidents, not against someone who seeks a collision. */
export function hashText(text: string): string {
  // Two lanes of FNV-1a with different multipliers, since 64-bit arithmetic would need slow bigints.
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ code, 0x85ebca6b);
  }
  return [high, low].map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}
