// Quantities as people read them.

/** `1 element`, `1,024 elements`. */
export function counted(count: number, noun: string): string {
  return `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** `toLocaleString` would load locale data, which takes longer than compiling a kernel. */
export function withCommas(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Three significant digits, or all the digits before the point. */
export function roughly(value: number): string {
  return Math.abs(value) >= 100 ? withCommas(value) : String(Number(value.toPrecision(3)));
}

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export function formatSize(bytes: number): string {
  const step = Math.min(Math.floor(Math.log2(Math.max(1, bytes)) / 10), SIZE_UNITS.length - 1);
  return `${roughly(bytes / 1024 ** step)} ${SIZE_UNITS[step]}`;
}

export function formatTime(ms: number): string {
  if (ms >= 1000) return `${roughly(ms / 1000)} s`;
  return ms >= 1 ? `${roughly(ms)} ms` : `${roughly(ms * 1000)} µs`;
}
