/** What Triton wrote otherwise before 3.6, or writes otherwise since. Each such op is read as one of tilec's. */
import type { Builder } from "../builder.js";
import type { OpParts, Value } from "../core.js";
import type { OpDef } from "../definition.js";
import { gpu, tt } from "../dialects/index.js";
import { describedTile } from "../types.js";
import type { OpParser } from "./op-parser.js";
import { parseFormats } from "./scaled-dot-syntax.js";

export interface Reading extends Partial<OpParts> {
  readonly def: OpDef;
}

export interface ReadingContext {
  readonly parser: OpParser;
  /** For ops that must come first. */
  readonly builder: Builder;
  /** Reads the rest of the op in the syntax of `def`. */
  readAs(def: OpDef): Reading;
  refuse(message: string, help?: string): never;
}

/** Gives nothing for an op that has no effect here. */
type Reader = (context: ReadingContext) => Reading | undefined;

const renamed =
  (def: OpDef): Reader =>
  ({ readAs }) =>
    readAs(def);

const refuseRawDescriptor: Reader = ({ refuse }) =>
  refuse("this descriptor is bytes in a format that only NVIDIA's hardware reads", "use tl.make_tensor_descriptor");

const experimental =
  (def: OpDef): Reader =>
  (context) => {
    const reading = context.readAs(def);
    return reading.operands?.[0]?.type.kind === "pointer" ? refuseRawDescriptor(context) : reading;
  };

const throughAnyPointer =
  (plain: OpDef, block: OpDef): Reader =>
  ({ readAs }) => {
    const reading = readAs(plain);
    const [pointer] = reading.operands ?? [];
    const { boundaryCheck = [], padding, ...attrs } = reading.attrs ?? {};
    const isBlock = pointer && describedTile(pointer.type);
    return isBlock ? { ...reading, def: block, attrs: { boundaryCheck, padding } } : { ...reading, attrs };
  };

const barrier: Reader = ({ parser }) => {
  if (parser.onSameLine() && !parser.peek("loc") && parser.atWord()) parser.take(/[\w|]+/y, "the kinds of memory");
  return { def: gpu.Barrier };
};

/** Up to 3.1, it is not said which integers are signed. */
const print: Reader = ({ readAs }) => {
  const reading = readAs(tt.Print);
  return { ...reading, attrs: { isSigned: reading.operands?.map(() => 1), ...reading.attrs } };
};

/** Up to 3.1, leave to reorder is an attribute like any other. */
const reshape: Reader = ({ readAs }) => {
  const reading = readAs(tt.Reshape);
  const { allow_reorder, ...attrs } = reading.attrs ?? {};
  return { ...reading, attrs: allow_reorder ? { ...attrs, reorder: "allow_reorder" } : attrs };
};

/** Up to 3.1, the file, function and line follow the message. */
const assertion: Reader = ({ parser, readAs }) => {
  if (!parser.look(/%\S+, "(?:[^"\\\n]|\\.)*",/y)) return readAs(tt.Assert);
  const operands = [parser.operand()];
  parser.expect(",");
  const [message] = parser.separated(() => (parser.peek('"') ? parser.string() : parser.literal()));
  parser.expect(":");
  parser.typesOf(operands);
  return { def: tt.Assert, operands, attrs: { message } };
};

/** In 3.2, the left scale is a plain operand, and 8-bit floats may be given as bytes. */
const scaledDot: Reader = ({ parser, builder, readAs, refuse }) => {
  if (!parser.look(/(?:%\S+, ){3}%/y)) return readAs(tt.DotScaled);
  const [a, scale, b, accumulator] = parser.operands();
  const [lhs, rhs] = parseFormats(parser);
  parser.expect(":");
  parser.typesOf([a, scale]);
  parser.expect("*");
  parser.typesOf([b]);
  parser.expect("->");
  const typed = (matrix: Value, format: string): Value =>
    Object.hasOwn(tt.SCALED_FORMATS, format) && matrix.type.kind === "tensor"
      ? builder.cast(tt.Bitcast, matrix, tt.SCALED_FORMATS[format as tt.ScaledFormat])
      : refuse(`${matrix.type.text} is not a matrix in ${format}`);
  const operands = [typed(a, lhs), typed(b, rhs), accumulator, scale];
  return {
    def: tt.DotScaled,
    operands,
    attrs: { lhs, rhs, lhsScaled: true, rhsScaled: false },
    types: [parser.type()],
  };
};

/** Waiting for the launch before is PTX up to 3.8, and a launch here always does. */
const inlineAssembly: Reader = ({ parser, refuse }) => {
  if (!parser.string().startsWith("griddepcontrol."))
    refuse(
      "inline assembly is PTX for NVIDIA's hardware, which neither WebGPU nor WebAssembly can run",
      "write it with tl or libdevice",
    );
  parser.dictionary();
  parser.expect("->");
  return { def: tt.Poison, types: [parser.type()] };
};

export const OTHER_READERS: ReadonlyMap<string, Reader> = new Map(
  Object.entries({
    "llvm.mlir.undef": renamed(tt.Poison),
    "tt.assert": assertion,
    "tt.dot_scaled": scaledDot,
    "tt.elementwise_inline_asm": inlineAssembly,
    "tt.experimental_descriptor_gather": experimental(tt.DescriptorGather),
    "tt.experimental_descriptor_load": experimental(tt.DescriptorLoad),
    "tt.experimental_descriptor_scatter": experimental(tt.DescriptorScatter),
    "tt.experimental_descriptor_store": experimental(tt.DescriptorStore),
    "tt.experimental_tensormap_create": refuseRawDescriptor,
    "tt.experimental_tensormap_fenceproxy_acquire": refuseRawDescriptor,
    "tt.grid_dependency_launch_dependents": () => undefined,
    "tt.grid_dependency_wait": () => undefined,
    "tt.load": throughAnyPointer(tt.Load, tt.BlockLoad),
    "tt.print": print,
    "tt.reinterpret_tensor_descriptor": refuseRawDescriptor,
    "tt.reshape": reshape,
    "tt.store": throughAnyPointer(tt.Store, tt.BlockStore),
    "ttg.barrier": barrier,
    "ttg.local_barrier": barrier,
  } satisfies Record<string, Reader>),
);

/** The attributes that only guide Triton's own compiler. */
export const HINT = /^(?:(?:tt|llvm)\..*|cachePolicy|efficient_layout|ignore_cta|op_bundle_\w+)$/;

/** Spellings that no release from 3.0 on has. */
export const TRITON_2 =
  /^[ \t]*func(?:\.func)? |tt\.(?:splat|broadcast|expand_dims) .*: \(|tt\.get_program_id \{|\{cache = \d/m;
