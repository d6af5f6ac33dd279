/** A bad argument or a fault at run time. The message names the kernel, where there is one, and the cause. */
export class DeviceError extends Error {
  override readonly name = "DeviceError";
}

export function launchError(kernel: string, problem: string): DeviceError {
  return new DeviceError(`kernel '${kernel}': ${problem}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function formatBytes(bytes: number): string {
  return bytes < 2 ** 20 ? `${bytes} bytes` : `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;
}

/** A value of any kind, as an error message shows it. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.replace(/(.{60}).{4,}/s, "$1..."));
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || !value) return String(value);
  const kind = value.constructor?.name ?? "object";
  return `${/^[AEIO]/i.test(kind) ? "an" : "a"} ${kind}`;
}
