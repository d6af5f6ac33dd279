// Lines of JSON and raw bytes over two descriptors. It blocks, since a trip through the event loop costs more than
// a small launch.
import { readSync, writeSync } from "node:fs";

const BUFFER_BYTES = 1 << 16;
/** The most that one system call is asked to move, as some refuse 2 GiB. */
const MAX_TRANSFER = 1 << 30;
const NEWLINE = 10;

/** The other end has gone. */
export class ChannelClosed extends Error {}

export class Channel {
  private readonly incoming = Buffer.allocUnsafe(BUFFER_BYTES);
  private unread = this.incoming.subarray(0, 0);
  private readonly outgoing = Buffer.allocUnsafe(BUFFER_BYTES);
  private unsent = 0;

  constructor(
    private readonly input: number,
    private readonly output: number,
  ) {}

  /** Messages are in ASCII. */
  receive(): unknown {
    let text = "";
    for (;;) {
      const end = this.unread.indexOf(NEWLINE);
      text += this.unread.toString("latin1", 0, end < 0 ? undefined : end);
      if (end < 0) this.refill();
      else {
        this.unread = this.unread.subarray(end + 1);
        return JSON.parse(text);
      }
    }
  }

  /** Fills `bytes`. Much data goes straight there, past the buffer. */
  receiveBytes(bytes: Uint8Array): void {
    for (let filled = 0; filled < bytes.length; ) {
      if (this.unread.length > 0) {
        const count = this.unread.copy(bytes, filled);
        this.unread = this.unread.subarray(count);
        filled += count;
      } else if (bytes.length - filled < BUFFER_BYTES) this.refill();
      else filled += transfer(readSync, this.input, bytes, filled);
    }
  }

  skipBytes(length: number): void {
    for (let left = length; left > 0; ) {
      if (this.unread.length === 0) this.refill();
      const count = Math.min(left, this.unread.length);
      this.unread = this.unread.subarray(count);
      left -= count;
    }
  }

  send(message: object): void {
    this.sendBytes(Buffer.from(`${JSON.stringify(message)}\n`));
  }

  sendBytes(bytes: Uint8Array): void {
    if (this.unsent + bytes.length > BUFFER_BYTES) this.flush();
    if (bytes.length > BUFFER_BYTES) this.write(bytes);
    else {
      this.outgoing.set(bytes, this.unsent);
      this.unsent += bytes.length;
    }
  }

  flush(): void {
    this.write(this.outgoing.subarray(0, this.unsent));
    this.unsent = 0;
  }

  private refill(): void {
    this.unread = this.incoming.subarray(0, transfer(readSync, this.input, this.incoming, 0));
  }

  private write(bytes: Uint8Array): void {
    for (let sent = 0; sent < bytes.length; ) sent += transfer(writeSync, this.output, bytes, sent);
  }
}

type Transfer = (descriptor: number, bytes: Uint8Array, offset: number, length: number, position: null) => number;

function transfer(move: Transfer, descriptor: number, bytes: Uint8Array, offset: number): number {
  try {
    const count = move(descriptor, bytes.subarray(offset), 0, Math.min(bytes.length - offset, MAX_TRANSFER), null);
    if (count > 0) return count;
  } catch (error) {
    if (!["EOF", "EPIPE", "ECONNRESET"].includes((error as { code?: string }).code ?? "")) throw error;
  }
  throw new ChannelClosed();
}
