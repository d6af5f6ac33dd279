import { isTarget } from "../../abi/target.js";
import type { Attrs } from "../attributes.js";
import { Builder } from "../builder.js";
import { type AttrConstraint, attrThat, boolAttr, intAttr, listOf, maybe, oneOf, stringAttr } from "../constraints.js";
import { Block, type Op, Value } from "../core.js";
import { CompileError } from "../diagnostics.js";
import { tt } from "../dialects/index.js";
import type { Location, SourceFile } from "../location.js";
import { Module, STAGES } from "../module.js";
import { describedTile, isPowerOfTwo, isScalar, pointerType } from "../types.js";
import { findViolation } from "../verifier.js";
import { OpParser } from "./op-parser.js";
import { TRITON_2 } from "./other-releases.js";
import { MODULE_ATTR_PREFIX } from "./printer.js";

const powerOfTwo = attrThat<number>("a power of two", (attr) => typeof attr === "number" && isPowerOfTwo(attr));

const MODULE_ATTRS: Readonly<Record<string, AttrConstraint>> = {
  arrays: maybe(boolAttr),
  stage: maybe(oneOf(...STAGES)),
  target: maybe(attrThat<Attrs>("a target", isTarget)),
  numWarps: maybe(powerOfTwo),
  maxPrograms: maybe(powerOfTwo),
  anyOverlap: maybe(boolAttr),
  onesFolded: maybe(boolAttr),
  wholeGrid: maybe(boolAttr),
  exclusiveMemory: maybe(boolAttr),
};

const PARAMETER_ATTRS: Readonly<Record<string, AttrConstraint>> = {
  "tilec.name": maybe(stringAttr),
  "tt.divisibility": maybe(intAttr),
  "tilec.equals": maybe(intAttr),
  "tilec.sameAs": maybe(intAttr),
  "tilec.sharesWith": maybe(intAttr),
  "tilec.shape": maybe(listOf(intAttr)),
};

/** Reads and verifies a dump of any stage, or a `.ttir` file from Triton. The `module { }` may be left out. */
export function parseModule(source: SourceFile): Module {
  const [module, second] = parseKernels(source);
  if (second) throw new CompileError("there must be one public function", second.kernel.location);
  return module;
}

/** A module for each public function, as the `ttir` of a function of arrays has several. */
export function parseKernels(source: SourceFile): Module[] {
  try {
    return splitKernels(readModule(source), { source, start: 0, end: 0 });
  } catch (error) {
    if (!(error instanceof CompileError && TRITON_2.test(source.text))) throw error;
    const help = "give tilec the kernel's source, or print its IR again with a later Triton";
    throw new CompileError(
      "this is IR from Triton 2.x, and tilec reads that of 3.0 and later",
      error.diagnostic.location,
      help,
    );
  }
}

function readModule(source: SourceFile): Module {
  const parser = new OpParser(source);
  const start: Location = { source, start: 0, end: 0 };
  const functions = new Block();
  const parseFunctions = (): void => {
    while (!parser.peek("}") && !parser.peek("#") && !parser.atEnd()) parser.op(functions);
  };

  parser.aliasDefinitions();
  const wrapped = parser.accept("module");
  const attrs = wrapped && parser.accept("attributes") ? ownAttrs(parser.dictionary()) : {};
  checkAttrs(attrs, MODULE_ATTRS, start);
  parser.readsArrays = attrs.arrays === true;
  if (wrapped) parser.between("{", "}", parseFunctions);
  else parseFunctions();
  parser.skipLocation();
  parser.aliasDefinitions();
  if (!parser.atEnd()) throw parser.expected("the end of the file");

  const module = new Module(functions, attrs);
  for (const func of functions.opsOf(tt.Func)) if (func.attrs.visibility === "public") openDescriptors(func.regions[0]);
  const violation = findViolation(module);
  if (violation) throw new CompileError(violation.message, violation.op.location);
  return module;
}

/** A descriptor from the host is followed by its sizes and strides, so its own parameter becomes the array. */
function openDescriptors(body: Block): void {
  for (const [index, parameter] of body.args.entries()) {
    const tile = describedTile(parameter.type);
    if (!tile) continue;
    const array = new Value(pointerType(tile.element), body, parameter.name);
    const extents = body.args.slice(index + 1, index + 1 + 2 * tile.shape.length);
    body.args[index] = array;
    parameter.replaceUses(
      Builder.atStart(body).op(tt.MakeDescriptor, [array, ...extents], {}, [parameter.type]).result,
    );
  }
}

function ownAttrs(attrs: Attrs): Attrs {
  const own = Object.entries(attrs).filter(([name]) => name.startsWith(MODULE_ATTR_PREFIX));
  return Object.fromEntries(own.map(([name, attr]) => [name.slice(MODULE_ATTR_PREFIX.length), attr]));
}

function checkAttrs(attrs: Attrs, schema: Readonly<Record<string, AttrConstraint>>, location?: Location): void {
  for (const [name, constraint] of Object.entries(schema)) {
    if (!constraint.accepts(attrs[name]))
      throw new CompileError(`'${name}' must be ${constraint.description}`, location);
  }
}

function splitKernels(whole: Module, start: Location): Module[] {
  const functions = whole.functions.opsOf(tt.Func);
  const kernels = functions.filter(({ attrs }) => attrs.visibility === "public");
  if (kernels.length === 0) throw new CompileError("there must be a public function", start);
  const alone = (kernel: Op): Module => {
    const builder = new Builder(new Block());
    for (const func of functions) if (func === kernel || !kernels.includes(func)) builder.clone(func);
    return new Module(builder.block, whole.attrs);
  };
  const modules = kernels.length === 1 ? [whole] : kernels.map(alone);
  modules.forEach(checkParameters);
  return modules;
}

function checkParameters(module: Module): void {
  const { location } = module.kernel;
  module.body.args.forEach(({ name, type }, index) => {
    if (!isScalar(type)) throw new CompileError(`parameter '${name ?? index}' cannot be ${type.text}`, location);
    checkAttrs(module.parameterAttrs(index), PARAMETER_ATTRS, location);
  });
}
