/** A `pre_hook`. It is evaluated on stand-ins for the arguments, which note what it does to them. */

import type { Composites } from "../../abi/composites.js";
import { isComposite } from "../../abi/composites.js";
import { CompileError } from "../../ir/diagnostics.js";
import type { Location } from "../../ir/location.js";
import { HostDescriptor } from "../library/host-descriptor.js";
import { formatShape, toShape } from "../lower/shapes.js";
import { callValue, Native } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import {
  type CallArguments,
  Dict,
  equals,
  fail,
  list,
  PyObject,
  type PyValue,
  tuple,
  Unknown,
  UnknownArgument,
} from "../python/values.js";
import { orUndefined } from "./request.js";

/** PyTorch's methods that change their tensor end in one underscore. */
const IN_PLACE = /^[a-z].*[^_]_$/;

class WatchedArray extends PyObject {
  readonly description = "an argument";
  /** The last method that changed it. */
  change: string | undefined;

  constructor(private readonly seen: PyObject = new Unknown("the arguments are not known yet")) {
    super();
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    if (!IN_PLACE.test(name)) return this.seen.attribute?.(name, frame);
    return new Native(name, "*args, **kwargs", (_, args) => {
      this.change = name === "fill_" && equals(args, tuple([0n])) ? "zero_" : name;
      return this;
    });
  }
}

interface Effects {
  readonly zeroed: string[];
  /** If it changes an array in any other way. */
  refusal(location: Location): CompileError | undefined;
}

export class PreHook {
  constructor(
    private readonly callee: PyValue,
    private readonly parameters: readonly string[],
    private readonly frame: Frame,
  ) {}

  effects(known: Iterable<readonly [string, PyValue]>, keywords?: CallArguments["keywords"]): Effects {
    const changes = [...this.run(known, keywords)].flatMap(([name, value]) =>
      value instanceof WatchedArray && value.change ? [{ name, method: value.change }] : [],
    );
    const other = changes.find(({ method }) => method !== "zero_");
    const help = "of a pre_hook, only zero_() takes effect; fill the array before the launch";
    return {
      zeroed: changes.filter(({ method }) => method === "zero_").map(({ name }) => name),
      refusal: (location) =>
        other && new CompileError(`a pre_hook calls ${other.method}() on '${other.name}'`, location, help),
    };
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

  private run(
    known: Iterable<readonly [string, PyValue]>,
    keywords: CallArguments["keywords"] = new Map(),
  ): Map<string, PyValue> {
    const args = new Map(this.parameters.map((name): [string, PyValue] => [name, new WatchedArray()]));
    for (const [name, value] of known)
      args.set(name, value instanceof UnknownArgument ? new WatchedArray(value) : value);
    orUndefined(() => callValue(this.callee, { positional: [new Dict(args)], keywords }, this.frame));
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
