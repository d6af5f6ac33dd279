// A kernel with more arrays than the device has bindings finds several in one buffer, so the launch copies them there.

import type { DeviceTensor } from "../device/tensor.js";
import { VECTOR_BYTES } from "../engine.js";
import { roundDown, roundUp } from "../numbers.js";
import { type Gpu, GpuAllocation } from "./buffers.js";
import type { Copy } from "./commands.js";
import { USAGE } from "./flags.js";

interface PackedArray {
  readonly tensor: DeviceTensor;
  readonly written: boolean;
}

export interface Pack {
  readonly allocation: GpuAllocation;
  /** The byte offset of each array in the pack. */
  readonly offsets: readonly number[];
  readonly copiesIn: readonly Copy[];
  readonly copiesOut: readonly Copy[];
}

/** The part of one allocation that holds its arrays. They move together, so those that overlap still do. */
interface Piece {
  start: number;
  end: number;
  written: boolean;
  packedAt: number;
}

/** Keeps one buffer for each binding, which all kernels of a device share. */
export class Packer {
  private readonly buffers: GpuAllocation[] = [];

  constructor(private readonly gpu: Gpu) {}

  pack(binding: number, arrays: readonly PackedArray[]): Pack {
    const pieces = new Map<GpuAllocation, Piece>();
    const pieceOfArray = arrays.map((array) => include(pieces, array));
    let size = 0;
    for (const piece of pieces.values()) {
      piece.packedAt = size;
      size += roundUp(piece.end - piece.start, VECTOR_BYTES);
    }
    const allocation = this.bufferFor(binding, size);
    const copiesIn: Copy[] = [];
    const copiesOut: Copy[] = [];
    for (const [source, { start, end, written, packedAt }] of pieces) {
      const [original, packed, size] = [source.buffer, allocation.buffer, end - start];
      source.requireUsage(USAGE.copySource, "COPY_SRC");
      copiesIn.push({ kind: "copy", from: original, fromOffset: start, to: packed, toOffset: packedAt, size });
      if (!written) continue;
      source.requireUsage(USAGE.copyTarget, "COPY_DST");
      copiesOut.push({ kind: "copy", from: packed, fromOffset: packedAt, to: original, toOffset: start, size });
    }
    const offsets = pieceOfArray.map((piece, index) => piece.packedAt + arrays[index].tensor.offset - piece.start);
    return { allocation, offsets, copiesIn, copiesOut };
  }

  close(): void {
    for (const buffer of this.buffers.splice(0)) buffer?.free();
  }

  private bufferFor(binding: number, size: number): GpuAllocation {
    const current: GpuAllocation | undefined = this.buffers[binding];
    if (current && current.size >= size) return current;
    this.buffers[binding] = GpuAllocation.create(this.gpu, size);
    current?.free();
    return this.buffers[binding];
  }
}

function include(pieces: Map<GpuAllocation, Piece>, { tensor, written }: PackedArray): Piece {
  const allocation = tensor.allocation as GpuAllocation;
  const start = roundDown(tensor.offset, VECTOR_BYTES);
  const end = Math.min(roundUp(tensor.offset + tensor.byteLength, VECTOR_BYTES), allocation.size);
  const piece = pieces.get(allocation) ?? { start, end, written, packedAt: 0 };
  piece.start = Math.min(piece.start, start);
  piece.end = Math.max(piece.end, end);
  piece.written ||= written;
  pieces.set(allocation, piece);
  return piece;
}
