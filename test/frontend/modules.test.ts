// Kernels as they sit in real files: imports, host code, and decorators.
import { posix } from "node:path";
import { describe, expect, test } from "vitest";
import { evaluateGrid, formatConstant, gridNames, loadProgram, parseConstant } from "../../src/frontend/index.js";
import { printModule } from "../../src/ir/index.js";
import { dedent, errorOf, kernelText, shown, ttirOf } from "./support.js";

describe("module-level names", () => {
  test.each([
    ["the last assignment wins, and sees the one before", "K = 1\nK = K + 1\nJ = K\nK *= 5\nK += J", "12"],
    [
      "host code beside it is never run",
      "import torch\nboom = 1 // 0\nwhile True: pass\nK = tl.constexpr(3).value",
      "3",
    ],
    [
      "a function sees the names as they are when it is called",
      "N = 1\ndef f(): return N\ng = lambda: N\nA = f()\nN = 2\nK = A, g()\nN = 3",
      "(1, 2)",
    ],
    ["a decided `if`", "if triton.__version__ >= '3.0.0':\n    K = 1\nelse:\n    K = 2", "1"],
    ["the main guard", "K = 1\nif __name__ == '__main__':\n    K = 2", "1"],
    ["a failed import", "try:\n    from nowhere import K\nexcept ImportError:\n    K = 4", "4"],
    ["a missing attribute", "try:\n    tl.from_the_future\n    K = 1\nexcept AttributeError:\n    K = 0", "0"],
    ["a failed assertion", "try:\n    assert triton.__version__ < '3'\n    K = 1\nexcept Exception:\n    K = 0", "0"],
    ["an import that works", "try:\n    import math\n    K = 1\nexcept ImportError:\n    K = 0", "1"],
    ["a default of the environment", "import os\nK = int(os.environ.get('K', '8'))", "8"],
    ["versions", "from packaging.version import parse\nK = parse(triton.__version__) > parse('3.10')", "False"],
    ["a list that a loop fills", "K = []\nfor i in range(3):\n    K.append(i * i)\nK[0] = 7", "[7, 1, 4]"],
    [
      "a pure helper",
      "def f(n):\n    k = 0\n    while n > 1:\n        n //= 2\n        k += 1\n    return k\nK = f(64)",
      "6",
    ],
    [
      "a list that is rearranged",
      "K = [3, 1, 2]\nK.sort()\nK.insert(0, 9)\nlast = K.pop()\nK.remove(1)\nK.reverse()",
      "[2, 9]",
    ],
    [
      "a change deep inside leaves earlier values alone",
      "D = {'a': [1]}\nn = len(D['a'])\nD['a'].append(2)\nK = D, n",
      "({'a': [1, 2]}, 1)",
    ],
    [
      "keys and equality",
      "K = {1: 'a'}[True], {1, 2} == {2, 1}, dict(a=1, b=2) == dict(b=2, a=1)",
      "('a', True, True)",
    ],
    ["a default that holds a loop's counter", "K = [f() for f in [lambda i=i: i for i in range(3)]]", "[0, 1, 2]"],
    ["a function with a cache", "SEEN = {}\ndef f(n): return SEEN.setdefault(n, n + 1)\nK = f(1)", "2"],
    [
      "a probe that succeeds",
      "try:\n    import triton.language as L\n    L.dot\n    assert L.int8\n    K = 1\nexcept Exception:\n    K = 0",
      "1",
    ],
    [
      "inherited fields, __post_init__ and properties",
      "class A:\n    a: int = 1\nclass B(A):\n    b: int = 2\n    def __post_init__(self): self.b += self.a\n    @property\n    def c(self): return self.b * 10\nK = B(5).c",
      "70",
    ],
    [
      "__init__, static methods and class methods",
      "class A:\n    def __init__(self, n): self.n = self.twice(n)\n    @staticmethod\n    def twice(n): return 2 * n\n    @classmethod\n    def of(cls, n): return cls(n)\nK = A.of(3).of(4).n",
      "8",
    ],
    [
      "the fields of a dataclass, and a changed copy",
      "from dataclasses import dataclass, field, replace\n@dataclass\nclass A:\n    a: int = field(default=1)\n    b: list = field(default_factory=lambda: [2])\nK = A().a, A().b, replace(A(), a=3).a",
      "(1, [2], 3)",
    ],
    [
      "the automatic values of an enum",
      "from enum import Enum, IntEnum, auto\nclass A(Enum):\n    X = auto()\n    Y = auto()\nclass B(IntEnum):\n    X = 7\n    Y = auto()\nK = A.X.value, A.Y.value, A.X == A.Y, B.Y",
      "(1, 2, False, 8)",
    ],
    [
      "namespaces, ordered dicts and getters",
      "import collections, operator, types\nD = collections.OrderedDict(a=types.SimpleNamespace(b=4))\nK = operator.attrgetter('b')(operator.itemgetter('a')(D))",
      "4",
    ],
    [
      "generators",
      "def below(n):\n    for i in range(n):\n        yield i\ndef both():\n    yield from below(2)\n    yield 5\nK = list(both()), list(below(0))",
      "([0, 1, 5], [])",
    ],
    ["a change through another name", "K = [1]\nL = K\nn = len(K)\nL.append(2)\nK.append(3)\nL += [n]", "[1, 2, 3, 1]"],
    ["a name that has moved on", "K = [1]\nL = K\nL = [5]\nL.append(2)", "[1]"],
    ["a change to a list inside another", "K = [1]\nD = {'k': K}\nD['k'][0] = 2\nD['t'] = 1 // 0", "[2]"],
    [
      "a change to an item of a loop",
      "K = [{'a': 1}, {'a': 2}]\nfor i, d in enumerate(K):\n    d['a'] += i",
      "[{'a': 1}, {'a': 3}]",
    ],
    [
      "a change by a function",
      "def add(to):\n    to.append(2)\nK = [1]\nadd(K)\nx = add(K)\nK = K, x",
      "([1, 2, 2], None)",
    ],
    [
      "copies",
      "import copy\nA = [[1]]\nB, C = copy.copy(A), copy.deepcopy(A)\nB[0].append(2)\nK = A, C",
      "([[1, 2]], [[1]])",
    ],
    [
      "a change to a config",
      "c = triton.Config({'B': 1})\nall = [c]\nall[0].num_warps = 8\nK = c.all_kwargs()['num_warps']",
      "8",
    ],
    ["unpacking", "a, (b, *K) = 1, (2, 3, 4)", "[3, 4]"],
    [
      "an enum",
      "import enum\nclass Mode(enum.Enum):\n    A = 5\nK = (Mode.A == Mode.A, Mode.A.value, Mode.A == 5)",
      "(True, 5, False)",
    ],
    ["torch.finfo", "import torch\nK = torch.finfo(torch.float16).max", "65504.0"],
    ["a function that would change it, but is not called", "K = 1\ndef f():\n    global K\n    K = 2", "1"],
  ])("%s", (_, module, expected) => expect(shown("K", { module })).toBe(expected));

  test.each([
    "import torch\nK = torch.cuda.device_count()",
    "import torch\nK = 1 if torch.cuda.is_available() else 2",
    "import torch\nK = 1\nif torch.cuda.is_available():\n    K = 2",
    "K = 1\ndef f():\n    global K\n    K = 2\nf()",
    "K = !nproc",
    "L = [1, 2]\ndel L[0]\nK = L[0]",
    "L = []\ndef fill(): L.append(1)\nfill()\nK = len(L)",
    "L = []\ndef listed(f): L.append(f)\n@listed\ndef g(): pass\nK = len(L)",
    "class A:\n    N = 1\nA.N = 2\nK = A.N",
    "def f():\n    assert False\n    return 1\nK = f()",
    "import importlib.util\nK = 1 if importlib.util.find_spec('elsewhere') else 2",
    "K = 1\nmatch 3:\n    case 3:\n        K = 2",
  ])("what only the host knows is asked for: %j", (module) => {
    const source = kernelText("p", "tl.store(p, K)", module);
    expect(errorOf(() => ttirOf(source)).message).toMatch(/:3:17: error: 'K' cannot be evaluated.*-D K=VALUE/s);
    expect(ttirOf(source, { constexprs: { K: 0.25 } })).toContain("2.500000e-01");
  });

  test("one file's writes to the environment do not reach another", () => {
    shown("f()", { module: "import os\ndef f(): os.environ['K'] = '2'" });
    expect(shown("K", { module: "import os\nK = os.environ.get('K')" })).toBe("None");
  });

  test("of two functions under an undecided `if`, the one that can be used is taken", () => {
    const module =
      "import torch\nif torch.cuda.is_available():\n    from triton.language import exp as f\nelse:\n    from nowhere import f";
    expect(ttirOf(kernelText("p", "tl.store(p, f(tl.load(p)))", module))).toContain("math.exp");
  });

  test.each([
    [
      "a jit function wins over the stub for hosts without Triton",
      "from nowhere import ready\nif ready():\n    @triton.jit\n    def f(x): return tl.exp(x)\nelse:\n    def f(*args): raise RuntimeError",
    ],
    [
      "a function is found through importlib",
      "import importlib.util as u\nspec = u.find_spec('triton.language')\nf = u.module_from_spec(spec).exp if spec else None",
    ],
  ])("%s", (_, module) => {
    expect(ttirOf(kernelText("p", "tl.store(p, f(tl.load(p)))", module))).toContain("math.exp");
  });
});

describe("imports", () => {
  const FILES = {
    "pkg/__init__.py": "from .ops import *\nfrom . import sub",
    "pkg/ops.py":
      "from .sub.constants import SCALE\n@triton.jit\ndef scale(x):\n    return x * SCALE + x.missing * 0 if BROKEN else x * SCALE\nBROKEN = False",
    "pkg/sub/__init__.py": "from .. import scale",
    "pkg/sub/constants.py": "SCALE = tl.constexpr(3.0)",
    "bare/ops.py": "from pkg.ops import scale",
    "unrelated.py": "this is not Python",
  };

  function open(imports: string, callee: string, files = FILES) {
    const read = [];
    const resolveImport = (path: string, importer: string) => {
      const fileName = path.startsWith(".") ? posix.join(posix.dirname(importer), path) : path;
      if (!(fileName in files)) return undefined;
      read.push(fileName);
      return { fileName, source: files[fileName] };
    };
    const source = kernelText("p", `tl.store(p, ${callee}(tl.load(p)))`, `import unrelated\n${imports}`);
    const kernel = loadProgram(source, { fileName: "pkg/main.py", resolveImport }).kernel();
    return { kernel, read, lower: () => printModule(kernel.lower({ types: {}, constexprs: {} })) };
  }

  test.each([
    ["from pkg.ops import scale", "scale"],
    ["from .ops import scale as s", "s"],
    ["from . import ops", "ops.scale"],
    ["import pkg.ops", "pkg.ops.scale"],
    ["import pkg.sub as s", "s.scale"],
    ["from pkg import *", "scale"],
    ["import bare.ops", "bare.ops.scale"],
  ])("%s", (imports, callee) => {
    const { lower, read } = open(imports, callee);
    expect(lower()).toContain("3.000000e+00");
    expect(read).not.toContain("unrelated.py");
  });

  test("a missing module is named, with the flag that finds it", () => {
    expect(errorOf(open("from absent.ops import f", "f").lower).message).toMatch(
      /module 'absent.ops' cannot be found.*-I DIR/s,
    );
  });

  test("an error in a helper is located in its file, with the call", () => {
    const files = { ...FILES, "pkg/ops.py": FILES["pkg/ops.py"].replace("False", "True") };
    expect(errorOf(open("from pkg import scale", "scale", files).lower).message).toMatch(
      /^pkg\/ops.py:4:24:.*called from pkg\/main.py:3:17/s,
    );
  });

  test("the fingerprint follows the constants of helpers in other files", () => {
    const fingerprint = (constants) =>
      open("import pkg", "pkg.scale", { ...FILES, "pkg/sub/constants.py": constants }).kernel.fingerprint;
    expect(fingerprint("SCALE = 3.0")).toBe(fingerprint("OTHER = 1\nSCALE = 3.0"));
    expect(fingerprint("SCALE = 3.0")).not.toBe(fingerprint("SCALE = 4.0"));
  });
});

test("kernels are found wherever and however they are defined", () => {
  const program = loadProgram(
    dedent(`
      import numba
      from triton import jit as compiled
      @compiled
      def helper(x): return x
      @triton.jit(do_not_specialize=["n"])
      def plain(p, n): helper(n)
      @numba.jit
      def foreign(x): pass
      def late(p): pass
      late = triton.heuristics({})(triton.jit(late))
      class Test:
          def method(self):
              STEP = 2
              @triton.jit
              def nested(p): tl.store(p, STEP)`),
  );
  expect(program.kernels.map(({ name, isHelper }) => [name, isHelper])).toEqual([
    ["helper", true],
    ["plain", false],
    ["late", false],
    ["nested", false],
  ]);
  expect(program.kernel("plain").parameters.map(({ specialize }) => specialize)).toEqual([true, false]);
  expect(printModule(program.kernel("nested").lower({ types: {}, constexprs: {} }))).toContain("constant 2 ");
  expect(errorOf(() => program.kernel()).message).toContain("several kernels: plain, late, nested");
  expect(errorOf(() => program.kernel("plian")).message).toContain("did you mean 'plain'?");
});

describe("decorators", () => {
  const kernel = loadProgram(
    dedent(`
      import itertools, torch
      def zero(name):
          return lambda args: args[name].zero_()
      def fitting(configs, named_args, **kwargs):
          return [c for c in configs if c.kwargs["BM"] <= named_args["n"]]
      WARPS = [8] if torch.cuda.get_device_capability()[0] >= 9 else [2, 4]
      @triton.heuristics({"HAS_B": lambda a: a["b"] is not None, "WIDE": lambda a: a["p"].dtype == torch.float32})
      @triton.autotune(
          configs=[triton.Config({"BM": m, "waves_per_eu": 2}, num_warps=w, pre_hook=zero("p")) for m, w in itertools.product((16, 64), WARPS)],
          key=["n"], restore_value=["b"], prune_configs_by={"early_config_prune": fitting})
      @triton.heuristics({"EVEN": lambda a: a["n"] % a["BM"] == 0})
      @triton.jit
      def k(p, b, n, BM: tl.constexpr, HAS_B: tl.constexpr, WIDE: tl.constexpr, EVEN: "tl.constexpr", T: tl.constexpr = tl.float16): pass`),
  ).kernel();

  test("autotune", () => {
    const configs = [16n, 64n].flatMap((BM) =>
      [2, 4].map((numWarps) => ({ constexprs: { BM }, numWarps, zeroed: ["p"] })),
    );
    expect(kernel.autotune).toMatchObject({ configs, key: ["n"], restoreValue: ["b"], resetToZero: [] });
    expect(kernel.autotune.prune({ n: 32n })).toMatchObject(configs.slice(0, 2));
    expect(kernel.autotune.prune({})).toMatchObject(configs);
  });

  test("heuristics see the arguments and the config", () => {
    const T = { python: "tl.float16" };
    expect(kernel.complete({ p: { array: "*fp32" }, b: null, n: 48n, BM: 16n })).toEqual({
      HAS_B: false,
      WIDE: true,
      EVEN: true,
      T,
    });
    expect(kernel.complete({ BM: 16n })).toEqual({ HAS_B: true, T });
  });

  test("decorators and defaults see a name as it was at the def, and heuristics as it is at the launch", () => {
    const source = `
      SIZE = 16
      def sized(): return [triton.Config({"A": SIZE})]
      @triton.autotune(sized() + [triton.Config({"A": SIZE * 2})], key=[])
      @triton.heuristics({"C": lambda args: later()})
      @triton.jit
      def k(A: tl.constexpr, C: tl.constexpr, B: tl.constexpr = SIZE): pass
      SIZE = 4
      def later(): return SIZE`;
    const early = loadProgram(dedent(source)).kernel();
    expect(early.autotune.configs.map(({ constexprs }) => constexprs.A)).toEqual([16n, 32n]);
    expect(early.complete({})).toEqual({ B: 16n, C: 4n });
  });

  test("configs are kept by a filter that only the host can apply", () => {
    const tuner = "@triton.autotune([triton.Config({}, num_warps=w) for w in (1, 2) if w <= gpu.width], key=[])";
    expect(loadProgram(`import gpu\n${tuner}\n${kernelText("", "pass")}`).kernel().autotune.configs).toHaveLength(2);
  });

  test("every missing constexpr is asked for at once", () => {
    const { message } = errorOf(() => kernel.lower({ types: {}, constexprs: { HAS_B: true } }));
    expect(message).toContain("-D BM=VALUE -D WIDE=VALUE -D EVEN=VALUE");
    expect(message).toContain("in the library, pass { BM: VALUE, WIDE: VALUE, EVEN: VALUE }");
  });

  test("torch.compile's decorator gives types and block sizes", () => {
    const source = `
      from torch._inductor.runtime import triton_heuristics
      from torch._inductor.runtime.hints import Device
      @triton_heuristics.reduction(size_hints={"x": 64, "r0_": 256}, filename=__file__, triton_meta={"signature": {"p": "*bf16"}, "device": Device()})
      @triton.jit
      def k(p, XBLOCK: tl.constexpr, R0_BLOCK: tl.constexpr): pass`;
    const { parameters, autotune } = loadProgram(dedent(source)).kernel();
    expect(parameters[0].annotation).toBe("*bf16");
    expect(autotune.configs[0].constexprs).toEqual({ XBLOCK: 4n, R0_BLOCK: 256n });
  });
});

describe("flags", () => {
  test.each(["128", "1e-7", "2.0", "True", "None", "'relu'", "(16, 16)", "(1,)", "tl.float16", "-inf", "my_function"])(
    "-D X=%s",
    (text) => expect(formatConstant(parseConstant(text, "-D X"))).toBe(text),
  );

  test("a string that lost its quotes to the shell gets a hint", () => {
    const constexprs = { MODE: parseConstant("relu", "-D MODE") };
    expect(errorOf(() => ttirOf(kernelText("MODE: tl.constexpr", "pass"), { constexprs })).message).toContain(
      `-D "MODE='relu'"`,
    );
  });

  test.each([
    ["tl.cos", "math.cos"],
    ["lambda x: tl.sin(x) * 2", "math.sin"],
  ])("-D replaces a helper, wherever it is called, by %s", (replacement, op) => {
    const module = `
      @triton.jit
      def wave(x):
          return tl.inline_asm_elementwise("cos.approx.f32 $0, $1;", "=f,f", [x], tl.float32, True, 1)
      @triton.jit
      def outer(x):
          return wave(x)`;
    const source = kernelText("p", "tl.store(p, outer(tl.load(p)))", module);
    expect(errorOf(() => ttirOf(source)).message).toContain("replace the helper that holds it");
    expect(ttirOf(source, { constexprs: { wave: parseConstant(replacement, "-D wave") } })).toContain(op);
  });

  test("--grid", () => {
    expect(evaluateGrid("cdiv(M, BM) * 2, triton.cdiv(N, 8)", { M: 33n, BM: 16n, N: 8n })).toEqual([6, 1]);
    expect(gridNames("cdiv(M, BM), 3").sort()).toEqual(["BM", "M"]);
    expect(errorOf(() => evaluateGrid("M / 2", { M: 3n })).message).toContain("cdiv");
    expect(errorOf(() => evaluateGrid("cdiv(n, BLOK)", { n: 3n, BLOCK: 1n })).message).toContain(
      "did you mean 'BLOCK'?",
    );
  });
});
