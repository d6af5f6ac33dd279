/** The `pre_hook` of a config. It is evaluated on stand-ins for the arguments, which note what it does to them. */

import type { Composites } from "../../abi/composites.js";
import { isComposite } from "../../abi/composites.js";
import { HostDescriptor } from "../library/host-descriptor.js";
import { formatShape, toShape } from "../lower/shapes.js";
import { apply, Native } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { Dict, fail, list, PyObject, type PyValue, Unknown } from "../python/values.js";
import { orUndefined } from "./request.js";

class WatchedArray extends PyObject {
  readonly description = "an argument";
  isZeroed = false;

  override attribute(name: string): PyValue {
    const zero = (): PyValue => {
      this.isZeroed = true;
      return this;
    };
    return name === "zero_" ? new Native(name, "", zero) : new Unknown("the arguments are not known yet");
  }
}

export class PreHook {
  constructor(
    private readonly callee: PyValue,
    private readonly parameters: readonly string[],
    private readonly frame: Frame,
  ) {}

  zeroedArrays(constants: Iterable<readonly [string, PyValue]>): string[] {
    const args = this.run(constants);
    return [...args].flatMap(([name, value]) => (value instanceof WatchedArray && value.isZeroed ? [name] : []));
  }

  /** Each config has blocks of its own size, so the shape that a descriptor was declared with is only a placeholder. */
  reshapeDescriptors(composites: Composites, constants: Iterable<readonly [string, PyValue]>): Composites {
    const declared = Object.entries(composites).flatMap(([name, composite]) =>
      isComposite(composite) && composite.kind === "descriptor"
        ? [[name, new HostDescriptor(list(composite.block.map(BigInt)))] as const]
        : [],
    );
    if (declared.length === 0) return composites;
    const args = this.run([...constants, ...declared]);
    return Object.fromEntries(
      Object.entries(composites).map(([name, composite]) => [name, reshaped(name, composite, args.get(name))]),
    );
  }

  private run(known: Iterable<readonly [string, PyValue]>): Map<string, PyValue> {
    const args = new Map([...this.parameters.map((name): [string, PyValue] => [name, new WatchedArray()]), ...known]);
    orUndefined(() => apply(this.callee, [new Dict(args)], this.frame));
    return args;
  }
}

function reshaped(name: string, composite: Composites[string], argument: PyValue | undefined): Composites[string] {
  if (!isComposite(composite) || composite.kind !== "descriptor" || !(argument instanceof HostDescriptor))
    return composite;
  const block = toShape(argument.blockShape);
  if (block.length === composite.block.length) return { ...composite, block };
  return fail(
    `the pre_hook gives '${name}' blocks of shape ${formatShape(block)}, but it is declared with ${formatShape(composite.block)}`,
    `declare it with ${block.length} axes`,
  );
}
