/** V8 collects garbage whenever array buffers have grown by this much, so more would gain nothing. */
const MAX_BALLAST = 2 ** 26;

const ballast = new WeakMap<WebAssembly.Memory, ArrayBuffer[]>();

/**
 * The garbage collector counts neither shared memory nor workers, so it feels no need to collect what holds them.
 * Buffers that live as long as the memory make it count. Nothing touches their pages, so they take no real memory.
 */
export function addBallast(memory: WebAssembly.Memory, byteLength: number): void {
  const buffers = ballast.get(memory) ?? [];
  const room = buffers.reduce((rest, buffer) => rest - buffer.byteLength, MAX_BALLAST);
  if (room > 0) ballast.set(memory, [...buffers, new ArrayBuffer(Math.min(byteLength, room))]);
}
