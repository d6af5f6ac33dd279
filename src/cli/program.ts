// The commands and their flags. A command's code is loaded only when it runs.
import { Command, Option } from "commander";
import { EMIT_STAGES } from "../driver/emit-stages.js";
import {
  assignment,
  commaList,
  includeOption,
  integerBetween,
  kernelOptions,
  launchOptions,
  tolerance,
} from "./flags.js";
import type { Terminal } from "./terminal.js";

interface CommandSpec {
  readonly name: string;
  readonly summary: string;
  readonly operands: Readonly<Record<string, string>>;
  /** A command without one is for tilec's own use, and is not listed. */
  readonly example?: string;
  /** The words from the first operand on are another program's. */
  readonly passesOn?: boolean;
  options(): Option[];
  /** Gives the exit status. */
  run(command: Command, terminal: Terminal): Promise<number>;
}

const FILE = { FILE: "Triton source (.tk, .py), or the dump of an IR stage; - reads standard input" };
const ADD = "--grid 'cdiv(n, BLOCK)' -D BLOCK=256 --arg n=1000";
const ADD_ARRAYS = "\\\n      --arg x_ptr=arange:1000 --arg y_ptr=ones:1000 --arg out_ptr=zeros:1000";

const jsonOption = (): Option => new Option("--json", "print the report as JSON");

const buildingOptions = (): Option[] => [
  new Option("--dump-dir <DIR>", "also write every stage into this folder"),
  new Option("--target <TARGET>", "for the stages from layout on").choices(["wasm", "webgpu"]),
  new Option("--features <NAMES>", "allow relaxed-simd, threads, shader-f16, subgroups").argParser(commaList),
  new Option("--limit <NAME=N>", "raise one of WebGPU's default limits").argParser(assignment),
];

const COMMANDS: readonly CommandSpec[] = [
  {
    name: "compile",
    summary: "compile a kernel to any stage, from ttir to WGSL, Wasm or JavaScript",
    operands: FILE,
    example: "add.tk -D BLOCK=1024 --emit wgsl -o add.wgsl",
    options: () => [
      new Option("--emit <STAGE>", "what to write").choices(EMIT_STAGES).default("ttir"),
      new Option("-o, --output <OUT>", "where to write it; - is standard output"),
      ...buildingOptions(),
      ...kernelOptions(),
    ],
    run: async (call, terminal) => (await import("./commands/compile.js")).compile(call.args[0], call.opts(), terminal),
  },
  {
    name: "build",
    summary: "compile every variant of a recording, to dumps or to one module",
    operands: { RECORDING: "what `tilec python --record` or device.saveRecording() wrote" },
    example: "recording.json --emit js -o kernels.js",
    options: () => [
      new Option("--emit <STAGE>", "write one module with every kernel").choices(["js"]),
      new Option("-o, --output <OUT>", "where to write it; - is standard output"),
      ...buildingOptions(),
      includeOption(),
    ],
    run: async (call, terminal) => (await import("./commands/build.js")).build(call.args[0], call.opts(), terminal),
  },
  {
    name: "run",
    summary: "launch a kernel, and show or save the arrays that it writes",
    operands: FILE,
    example: `add.tk ${ADD} ${ADD_ARRAYS}`,
    options: () => [...launchOptions(), new Option("--debug", "compile the prints and asserts too")],
    run: async (call, terminal) => (await import("./commands/run.js")).run(call.args[0], call.opts(), terminal),
  },
  {
    name: "check",
    summary: "run with every access checked, and compare the targets",
    operands: FILE,
    example: `add.tk ${ADD} ${ADD_ARRAYS}`,
    options: () => [
      ...launchOptions(),
      new Option("--rtol <X>", "the relative error allowed between floats").argParser(tolerance),
      new Option("--atol <X>", "the absolute error allowed between floats").argParser(tolerance),
      jsonOption(),
    ],
    run: async (call, terminal) => (await import("./commands/check.js")).check(call.args[0], call.opts(), terminal),
  },
  {
    name: "bench",
    summary: "time a launch: GB/s, GFLOP/s and the autotuner's table",
    operands: FILE,
    example: `add.tk ${ADD} ${ADD_ARRAYS}`,
    options: () => [...launchOptions(), jsonOption()],
    run: async (call, terminal) => (await import("./commands/bench.js")).bench(call.args[0], call.opts(), terminal),
  },
  {
    name: "explain",
    summary: "show offsets, masks, access patterns, layouts and resources",
    operands: FILE,
    example: "add.tk --grid 3 -D BLOCK=4 --arg n=10",
    options: () => [...launchOptions(), jsonOption()],
    run: async (call, terminal) => (await import("./commands/explain.js")).explain(call.args[0], call.opts(), terminal),
  },
  {
    name: "list",
    summary: "list a file's kernels, with their parameters and constexprs",
    operands: FILE,
    example: "add.tk",
    options: () => [includeOption(), jsonOption()],
    run: async (call, terminal) => (await import("./commands/list.js")).list(call.args[0], call.opts(), terminal),
  },
  {
    name: "opt",
    summary: "run single passes on IR and print the result",
    operands: FILE,
    example: "add.ttir --pass cse,dce",
    options: () => [
      new Option("--pass <NAMES>", "the passes, in order").argParser(commaList).makeOptionMandatory(),
      new Option("-o, --output <OUT>", "where to write the result"),
      ...kernelOptions(),
    ],
    run: async (call, terminal) => (await import("./commands/opt.js")).opt(call.args[0], call.opts(), terminal),
  },
  {
    name: "diff",
    summary: "compare two --dump-dir folders, stage by stage",
    operands: { DIR_A: "the dumps before a change", DIR_B: "the dumps after it" },
    example: "dumps/before dumps/after",
    options: () => [
      new Option("--all", "show every stage that differs, not only the first"),
      new Option("--summary", "give one line for each kernel").conflicts("all"),
    ],
    run: async (call, terminal) =>
      (await import("./commands/diff.js")).diff([call.args[0], call.args[1]], call.opts(), terminal),
  },
  {
    name: "python",
    summary: "run a Python program, with its Triton kernels on tilec",
    operands: { "ARG...": "what $PYTHON, or else python3, is given" },
    example: "-m pytest tests",
    passesOn: true,
    options: () => [
      new Option("--target <TARGET>", "what runs the kernels").choices(["auto", "wasm", "webgpu", "interp"]),
      new Option("--threads <N>", "for WebAssembly, in each process").argParser(integerBetween(1, 256)),
      new Option("--check", "check every launch for stray accesses and races"),
      new Option("--autotune", "time the autotuner's configs, instead of taking the first"),
      new Option("--record <FILE>", "list the variants that are used, for `tilec build`"),
    ],
    run: async (call, terminal) => (await import("./commands/python.js")).python(call.args, call.opts(), terminal),
  },
  {
    name: "python-bridge",
    summary: "compile and launch for one Python process",
    operands: {},
    options: () => ["--parent <PID>", "--replies <DESCRIPTOR>"].map((flag) => new Option(flag).argParser(Number)),
    run: async (call) => (await import("./commands/python.js")).pythonBridge(call.opts()),
  },
  {
    name: "types",
    summary: "declare a Vite application's imports of kernels, for TypeScript",
    operands: {},
    example: "--config vite.config.ts",
    options: () => [new Option("--config <FILE>", "Vite's configuration, if it is not the usual file")],
    run: async (call, terminal) => (await import("./commands/types.js")).types(call.opts(), terminal),
  },
  {
    name: "playground",
    summary: "serve the browser playground on this machine",
    operands: {},
    example: "--port 8080",
    options: () => [new Option("--port <N>", "0 takes any free port").argParser(integerBetween(0, 65535))],
    run: async (call, terminal) => (await import("./commands/playground.js")).playground(call.opts(), terminal),
  },
];

/** `finish` hears the exit status of the command that ran. Wrong usage, and help, throw a CommanderError. */
export function createProgram(terminal: Terminal, version: string, finish: (status: number) => void): Command {
  const { style, streams } = terminal;
  const program = new Command("tilec")
    .description("Compiles Triton kernels, unchanged, to WGSL and WebAssembly SIMD.")
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ styleTitle: style.bold, styleOptionTerm: style.cyan, styleSubcommandTerm: style.cyan })
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
      getOutHasColors: () => style.level > 0,
      getErrHasColors: () => false,
    });
  for (const spec of COMMANDS) {
    const command = program
      .command(spec.name, { hidden: !spec.example })
      .description(spec.summary)
      .showHelpAfterError(`See 'tilec ${spec.name} --help'.`)
      .addHelpText("after", `\n${style.bold("Example:")}\n${exampleOf(spec)}`)
      .action(async () => finish(await spec.run(command, terminal)));
    if (spec.passesOn) {
      // Commander's own help option would also answer the other program's `-h`.
      command.passThroughOptions().allowUnknownOption().helpOption(false);
      command.option("-h, --help", "show this help", () => command.help());
    }
    for (const [name, description] of Object.entries(spec.operands)) {
      command.argument(spec.passesOn ? `[${name}]` : `<${name}>`, description);
    }
    for (const option of spec.options()) command.addOption(option);
  }
  const examples = COMMANDS.filter(({ example }) => example).map(exampleOf);
  return program.addHelpText("after", `\n${style.bold("Examples:")}\n${examples.join("\n")}`);
}

function exampleOf({ name, example }: CommandSpec): string {
  return `  tilec ${name} ${example}`;
}
