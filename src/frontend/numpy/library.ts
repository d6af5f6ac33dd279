/** The modules that a function of arrays sees in place of the host's: `numpy` and `scipy.special`. */

import { suggestName } from "../../ir/index.js";
import { LIBRARIES } from "../library/index.js";
import { Library } from "../library/library.js";
import { natives } from "../python/calls.js";
import type { Frame, Origin, Scope } from "../python/frame.js";
import type { Libraries } from "../python/modules.js";
import { entry, fail, PyObject, type PyValue, Slice, toItems } from "../python/values.js";
import { tilecModule } from "./decorator.js";
import { TYPE_NAMES } from "./dtypes.js";
import { ELLIPSIS } from "./indexing.js";
import { CREATION } from "./prelude/creation.js";
import { LOOKUPS } from "./prelude/lookups.js";
import { PYTHON } from "./prelude/python.js";
import { REDUCTIONS } from "./prelude/reductions.js";
import { VIEWS } from "./prelude/views.js";
import { PRIMITIVES } from "./primitives.js";
import { Trace } from "./trace.js";
import { UFUNC_ALIASES } from "./ufuncs.js";

const ALIASES: Readonly<Record<string, string>> = {
  ...UFUNC_ALIASES,
  ...{ amax: "max", amin: "min", around: "round", concat: "concatenate", permute_dims: "transpose" },
  ...{ radians: "deg2rad", degrees: "rad2deg", cumulative_sum: "cumsum", asanyarray: "asarray" },
};

/** NumPy's abstract types, as the kinds that they cover. */
const KINDS = { floating: "f", inexact: "f", integer: "iu", signedinteger: "i", unsignedinteger: "u", number: "iuf" };

/** Other modules, whose members the prelude has under these names. */
const SUBMODULES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "numpy.linalg": { norm: "_norm" },
  "numpy.lib": {},
  "numpy.lib.stride_tricks": { sliding_window_view: "sliding_window_view" },
  scipy: {},
  "scipy.special": {
    ...{ erf: "_erf", erfc: "_erfc", erfinv: "erfinv", gamma: "tgamma", gammaln: "lgamma", expit: "_expit" },
    ...{ logsumexp: "_logsumexp", softmax: "_softmax", log_softmax: "_log_softmax" },
  },
};

const SHAPED_BY_DATA = "nonzero flatnonzero argwhere unique compress extract bincount trim_zeros".split(" ");

const MORE_BUILTINS: Readonly<Record<string, PyValue>> = {
  Ellipsis: ELLIPSIS,
  ...natives("", {
    "slice(start, *rest)": (_, start, rest) => {
      const [stop, step = null] = toItems(rest);
      return new Slice(stop === undefined ? [null, start, null] : [start, stop, step]);
    },
  }),
};

const builtins: Scope = {
  lookup: (name, frame) =>
    entry(MORE_BUILTINS, name) ?? (name === "np" ? findModule("numpy") : LIBRARIES.builtins.lookup(name, frame)),
  names: () => LIBRARIES.builtins.names(),
};

/** The prelude's own `max` and `sum` hide Python's, which it reaches through `builtins`. */
class Builtins extends PyObject {
  readonly description = "the module builtins";

  override attribute(name: string, frame: Frame): PyValue | undefined {
    return builtins.lookup(name, frame);
  }
}

export const PRELUDE: Origin & Scope = {
  isLibrary: true,
  import: (name) => findModule(name) ?? null,
  lookup: (name, frame) => (name === "builtins" ? new Builtins() : builtins.lookup(name, frame)),
  names: () => [],
};

let opened: Library | undefined;

function numpy(): Library {
  const constants = { pi: Math.PI, e: Math.E, inf: Infinity, nan: Number.NaN, newaxis: null };
  opened ??= new Library(
    "numpy",
    {
      members: { ...PRIMITIVES, ...TYPE_NAMES, ...KINDS, ...constants },
      prelude: CREATION + VIEWS + LOOKUPS + REDUCTIONS + PYTHON,
    },
    PRELUDE,
  );
  return opened;
}

/** A Triton kernel in the same file sees what it always does. */
class ArrayModule extends PyObject {
  override readonly isModule = true;

  constructor(private readonly name: string) {
    super();
  }

  get description(): string {
    return `the module ${this.name}`;
  }

  override attribute(member: string, frame: Frame): PyValue | undefined {
    const { name } = this;
    if (!Trace.find(frame)) return (LIBRARIES.module(name) as PyObject | undefined)?.attribute?.(member, frame);
    if (entry(SUBMODULES, `${name}.${member}`)) return new ArrayModule(`${name}.${member}`);
    const own = name === "numpy" ? (entry(ALIASES, member) ?? member) : entry(SUBMODULES[name], member);
    const found = own === undefined ? undefined : numpy().attribute(own);
    if (found !== undefined) return found;
    if (SHAPED_BY_DATA.includes(member)) fail(`${name}.${member} is not supported, since its shape depends on data`);
    return fail(`${name}.${member} is not supported`, suggestName(member, numpy().attributeNames()));
  }
}

const TILEC = new Library("tilec", { members: tilecModule() }, PRELUDE);

function findModule(name: string): PyValue | undefined {
  if (name === "tilec") return TILEC;
  return name === "numpy" || entry(SUBMODULES, name) ? new ArrayModule(name) : LIBRARIES.module(name);
}

export const ARRAY_LIBRARIES: Libraries = { builtins, module: findModule };
