// The interpreter as a device.
import { type Parameter, WASM_BLOCK } from "../abi/compiled.js";
import { interpret } from "../backends/interp/index.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { advance, hasTarget, parametersFor, type Unit, unitOf } from "../driver/lowering.js";
import type { Variant } from "../driver/variant.js";
import { CompileError, type Module } from "../ir/index.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import type { Allocation, Engine, Executable } from "../runtime/engine.js";
import { DeviceError, formatBytes } from "../runtime/errors.js";
import { slotWriterFor } from "../runtime/launch/slots.js";

/** A module for the interpreter. It assumes nothing about the arguments, so it also checks the specialiser. */
export interface Reference {
  readonly name: string;
  readonly module: Module;
  readonly parameters: readonly Parameter[];
}

/** The bytes of an array, or the value of a scalar. */
export type ReferenceValue = Uint8Array | number | bigint;

export function referenceUnit(kernel: ConfiguredKernel, variant: Variant): Unit {
  return unitOf(kernel, { ...variant, facts: [], promises: { anyOverlap: true } });
}

export function referenceFor(name: string, unit: Unit): Reference {
  const { module } = unit;
  if (hasTarget(module)) {
    const message = `the interpreter runs the ttir and views stages, and this is a dump of ${module.stage}`;
    throw new CompileError(message, module.kernel.location);
  }
  const analysed = { ...unit, module: advance(unit, module.stage).clone() };
  advance(analysed, "views");
  return { name, module, parameters: parametersFor(analysed) };
}

/** `args` has tensors of an interpreter device, whose memory the results share. */
export function referenceValues(reference: Reference, args: Arguments): ReferenceValue[] {
  const { slotBytes } = WASM_BLOCK;
  // Writing the slots refuses the same scalars here as on the other targets.
  const block = new DataView(new ArrayBuffer(reference.parameters.length * slotBytes));
  slotWriterFor(reference, slotBytes)(block, 0, args, () => 0);
  return reference.parameters.map(({ name }) => {
    const value = args[name];
    if (!(value instanceof DeviceTensor)) return typeof value === "bigint" ? value : Number(value);
    return (value.allocation as HostAllocation).bytes.subarray(value.offset, value.offset + value.byteLength);
  });
}

class HostAllocation implements Allocation {
  readonly aligned = true;

  constructor(public bytes: Uint8Array) {}

  read(offset: number, length: number): Uint8Array {
    return this.bytes.slice(offset, offset + length);
  }

  write(offset: number, bytes: Uint8Array): void {
    this.bytes.set(bytes, offset);
  }

  free(): void {
    this.bytes = new Uint8Array();
  }
}

export class InterpreterEngine implements Engine<Reference> {
  readonly kind = "interp";
  readonly description = "the interpreter";

  constructor(private readonly print?: (line: string) => void) {}

  allocate(byteLength: number): Allocation {
    try {
      return new HostAllocation(new Uint8Array(byteLength));
    } catch {
      throw new DeviceError(`out of memory: cannot allocate ${formatBytes(byteLength)}`);
    }
  }

  load(reference: Reference): Executable {
    return {
      parameters: reference.parameters,
      run: (grid, args) => {
        interpret(reference.module, { grid, args: referenceValues(reference, args), print: this.print });
      },
    };
  }

  synchronize(): void {}

  close(): void {}
}
