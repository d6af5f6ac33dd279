const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function formatNumber(value: number): string {
  return THREE_DIGITS.format(value);
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

function inUnits(value: number, step: number, units: readonly string[]): string {
  const index = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log(value) / Math.log(step) + 1e-9)));
  return `${formatNumber(value / step ** index)} ${units[index]}`;
}

export function formatSize(bytes: number): string {
  return inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
}

export function formatFlops(flops: number): string {
  return inUnits(flops, 1000, ["flops", "kflop", "Mflop", "Gflop"]);
}

export function formatTime(milliseconds: number): string {
  return inUnits(milliseconds * 1000, 1000, ["µs", "ms", "s"]);
}
