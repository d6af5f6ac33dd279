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
