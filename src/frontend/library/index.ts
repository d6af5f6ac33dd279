/** Which import paths tilec answers itself, and with what. */
import { EXTERN_FUNCTIONS } from "../../ir/libdevice.js";
import { natives } from "../python/calls.js";
import type { Origin, Scope } from "../python/frame.js";
import type { Libraries } from "../python/modules.js";
import { binary } from "../python/operators.js";
import { entry, Instance, type PyValue, toInt, Unknown } from "../python/values.js";
import { BUILTINS } from "./builtins.js";
import { CONFIG } from "./config.js";
import { DecoratorFactory, Jit } from "./decorators.js";
import { extremum, libdeviceFunction, MATH_FUNCTIONS } from "./elementwise.js";
import { HOST_MODULES, TRITON_VERSION } from "./host.js";
import { DESCRIPTOR_MODULE } from "./host-descriptor.js";
import { language } from "./language.js";
import { Library, type LibraryContents } from "./library.js";
import { BESSEL } from "./prelude/bessel.js";
import { DIRECTED_ROUNDING } from "./prelude/directed-rounding.js";
import { INDUCTOR_HELPERS } from "./prelude/inductor.js";

/** Other paths to the same modules. */
const ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^triton\.language\.(core|standard|random)$/, "triton.language"],
  [/^triton\.language\.(extra\.(\w+\.)?)?libdevice$/, "libdevice"],
  [/^triton\.language\.extra\.(cuda|hip|intel|xpu|cpu)$/, "triton.language.extra"],
  [/^triton\.runtime(\.jit|\.autotuner)?$/, "triton"],
  [/^triton\.(runtime\.)?driver\.active$/, "triton.driver.active"],
  [/^torch\._inductor\.(runtime\.)?triton_(helpers|compat)$/, "triton_helpers"],
  [/^torch\._inductor\.(runtime\.)?triton_heuristics$/, "triton_heuristics"],
];

/** Packages that only the host can run. The user's files are never searched for them. */
const HOST_PACKAGES = /^(triton|jax|numba|pytest|enum|dataclasses|contextlib|inspect|logging|warnings)\b/;

const TRITON_FUNCTIONS = natives("triton.", {
  "cdiv(x, y)": (frame, x, y) => binary("//", binary("-", binary("+", x, y, frame), 1n, frame), y, frame),
  "next_power_of_2(n)": (_, value) => {
    const n = toInt(value, "the argument of next_power_of_2");
    return n <= 1n ? BigInt(n === 1n) : 1n << BigInt((n - 1n).toString(2).length);
  },
  "constexpr_function(fn)": (_, plain) => plain,
  "aggregate(cls)": (_, plain) => plain,
  ...CONFIG,
});

/** Code that asks for the vendor learns that it is none of those that it knows, and takes its portable path. */
const TARGET = new Instance("the target", { backend: "tilec", arch: 0n, warp_size: 32n });
const isNot = (): boolean => false;

/** The modules of Triton and of `torch.compile`. */
const MODULES: Readonly<Record<string, () => LibraryContents>> = {
  triton: () => ({
    members: {
      ...TRITON_FUNCTIONS,
      __version__: TRITON_VERSION,
      jit: new Jit(),
      autotune: new DecoratorFactory("autotune"),
      heuristics: new DecoratorFactory("heuristics"),
    },
  }),
  "triton.language": language,
  // Before Triton 3, tl.math was libdevice.
  "triton.language.math": () => ({
    members: natives("tl.", { ...MATH_FUNCTIONS, "min(x, y)": extremum("minimum"), "max(x, y)": extremum("maximum") }),
    fallback: (name) => findLibrary("libdevice")?.attribute(name),
  }),
  "triton.language.extra": () => ({
    members: natives("", { "gdc_wait()": () => null, "gdc_launch_dependents()": () => null }),
  }),
  "triton.language.target_info": () => ({
    members: natives("", {
      "current_target()": () => TARGET,
      "is_cuda()": isNot,
      "is_hip()": isNot,
      "is_hip_cdna3()": isNot,
      "is_hip_cdna4()": isNot,
      "is_hip_gfx1250()": isNot,
      "cuda_capability_geq(major, minor?)": isNot,
    }),
  }),
  libdevice: () => ({
    members: Object.fromEntries(
      [...new Set(EXTERN_FUNCTIONS.map(({ name }) => name))].map((name) => [name, libdeviceFunction(name) ?? null]),
    ),
    prelude: BESSEL + DIRECTED_ROUNDING,
  }),
  triton_helpers: () => ({
    prelude: INDUCTOR_HELPERS,
    fallback: (name) =>
      name === "math" ? builtInModule("triton.language.math") : entry(IMPLICIT, name) && builtInModule(IMPLICIT[name]),
  }),
  triton_heuristics: () => ({ fallback: () => new DecoratorFactory("inductor") }),
  "triton.tools.tensor_descriptor": () => ({ members: DESCRIPTOR_MODULE }),
  "triton.driver.active": () => ({ members: natives("", { "get_current_target()": () => TARGET }) }),
};

/** A snippet may use these without importing them. */
const IMPLICIT: Readonly<Record<string, string>> = {
  triton: "triton",
  tl: "triton.language",
  libdevice: "triton.language.extra.libdevice",
  math: "math",
};

const globals: Scope & Origin = {
  isLibrary: true,
  import: (name) => builtInModule(name) ?? new HostModule(name),
  lookup: (name) => entry(BUILTINS, name) ?? (entry(IMPLICIT, name) && builtInModule(IMPLICIT[name])),
  names: () => [...Object.keys(BUILTINS), ...Object.keys(IMPLICIT)],
};

/** A part of the host that tilec does not model, though a part within it may be. */
class HostModule extends Unknown {
  constructor(private readonly name: string) {
    super(`${name} is host code, which tilec does not run`);
  }

  override attribute(name: string): PyValue {
    return globals.import(`${this.name}.${name}`);
  }
}

const opened = new Map<string, Library>();

function openLibrary(name: string): Library | undefined {
  const host = entry(HOST_MODULES, name);
  const contents = host ? { members: host() } : entry(MODULES, name)?.();
  if (!contents) return undefined;
  // What is missing from the language is a mistake; what is missing from the host is merely unknown.
  const isComplete = /^(triton\.language|libdevice|triton_helpers)/.test(name);
  const fallback = (member: string): PyValue | undefined =>
    contents.fallback?.(member) ??
    (isComplete ? findLibrary(`${name}.${member}`) : globals.import(`${name}.${member}`));
  const library = new Library(name, { ...contents, fallback }, globals);
  opened.set(name, library);
  return library;
}

export function findLibrary(path: string): Library | undefined {
  const name = ALIASES.find(([pattern]) => pattern.test(path))?.[1] ?? path;
  return opened.get(name) ?? openLibrary(name);
}

/** Whether kernels find this name in a module that is built in. */
export function hasMember(module: string, name: string): boolean {
  return findLibrary(module)?.attribute(name) !== undefined;
}

function builtInModule(name: string): PyValue | undefined {
  const [root] = name.split(".");
  return HOST_PACKAGES.test(root) || entry(HOST_MODULES, root)
    ? (findLibrary(name) ?? new HostModule(name))
    : undefined;
}

export const LIBRARIES: Libraries = { builtins: globals, module: builtInModule };
