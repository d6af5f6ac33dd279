// Kernels inside notebooks and Markdown.
import { describe, expect, test } from "vitest";
import { compile, load } from "../../src/driver/index.js";
import { errorOf, ttirOf } from "./support.js";

const SET_UP = "import triton\nimport triton.language as tl\nSCALE = 1.5";
const KERNEL = "@triton.jit\ndef k(p):\n    i = tl.arange(0, 8)\n    tl.store(p + i, SCALE * i)";
const CLEAN = ttirOf(`${SET_UP}\n${KERNEL}`);

const cell = (text, type = "code", outputs = []) => ({
  cell_type: type,
  metadata: {},
  outputs,
  source: text.split(/(?<=\n)/),
});
const notebook = (cells, indent = 1) => JSON.stringify({ cells, metadata: {}, nbformat: 4 }, null, indent);
const fenced = (code, language = "python", fence = "```") => `${fence}${language}\n${code}\n${fence}\n`;

/** The message, and the line of the file that it names. */
function faultIn(text: string, fileName: string): [string, string] {
  const { message } = errorOf(() => compile(load(text, { fileName }).kernel(), { emit: "ttir" }));
  return [message, text.split("\n")[Number(message.split(":")[1]) - 1]];
}

describe("a notebook", () => {
  const cells = [
    cell("# Scaling\nSCALE = 9", "markdown"),
    cell("!pip install triton \\\n  torch\n%load_ext autoreload"),
    cell("pip install triton"),
    cell(`%%time\n${SET_UP}\ntl.store?`),
    cell("%%bash\nSCALE=7"),
    cell("SCALE = 8\nan unfinished (thought"),
    cell(KERNEL.replace("SCALE * i", "0")),
    cell(`%%writefile kernel.py\n${KERNEL}`, "code", [{ data: { "image/png": "A".repeat(3_000_000) } }]),
    cell("SCALE = 6", "raw"),
  ];

  test.each([
    ["as Jupyter saves it", notebook(cells)],
    ["on one line", notebook(cells, 0)],
    ["with each cell as one string", notebook(cells.map((one) => ({ ...one, source: one.source.join("") })))],
    ["with Windows line ends and a BOM", Buffer.from(`\ufeff${notebook(cells).replaceAll("\n", "\r\n")}`)],
  ])("%s", (_, text) => expect(ttirOf(text)).toBe(CLEAN));

  test.each([
    ["tl.arnage(0, 8)", "no attribute"],
    ["tl.arange(0, 8]", "is closed by"],
  ])("locates %s in the file and in its cell", (mistake, problem) => {
    const text = notebook([cell("Notes", "markdown"), cell(SET_UP), cell(KERNEL.replace("tl.arange(0, 8)", mistake))]);
    const [message, line] = faultIn(text, "scale.ipynb");
    expect(message).toMatch(new RegExp(`^scale.ipynb:\\d+:\\d+: error: .*${problem}.*line 3 of cell 3`, "s"));
    expect(line).toContain(mistake);
  });

  test.each([notebook(cells).slice(0, 300), '{"worksheets": []}'])("that is damaged is refused, %#", (text) => {
    expect(errorOf(() => load(text)).message).toContain("not a notebook that can be read");
  });
});

describe("Markdown", () => {
  const whole = `${SET_UP}\n${KERNEL}`;
  test.each([
    ["one fence", fenced(whole)],
    ["no language, and no end", `\`\`\`\n${whole}`],
    ["tildes and Windows line ends", fenced(whole, "py", "~~~~").replaceAll("\n", "\r\n")],
    ["a quotation", `Here's mine:\n\n${fenced(whole).replace(/^/gm, "> ")}`],
    [
      "prose and other languages between the pieces",
      `# It's "easy"\n${fenced("SCALE=7", "sh")}${fenced(SET_UP)}1. Then:\n${fenced(KERNEL).replace(/^/gm, "   ")}\n${fenced("$ run it", "")}`,
    ],
    ["ttir", `The IR:\n${fenced(CLEAN, "mlir")}`],
  ])("%s", (_, text) => expect(ttirOf(text)).toBe(CLEAN));

  test("a fence in a docstring is only text", () => {
    expect(ttirOf(`# """\n"""Use:\n${fenced("SCALE = 2")}"""\n${whole}`)).toBe(CLEAN);
  });

  test("errors have the document's lines", () => {
    const [message, line] = faultIn(
      `Intro\n\n${fenced(SET_UP)}\nMore\n${fenced(KERNEL.replace("SCALE", "SCAEL"))}`,
      "notes.md",
    );
    expect(message).toMatch(/^notes.md:14:21: error/);
    expect(line).toContain("SCAEL");
  });
});
