/** The code inside a Jupyter notebook or a Markdown document. Each line of it keeps the number that it has in the file. */
import { CompileError, unlessRefused } from "../../ir/diagnostics.js";
import { type Section, SourceFile } from "../../ir/location.js";
import { parseStatements } from "./parser.js";

interface Cell {
  readonly code: string;
  /** The line of the file on which the code starts. */
  readonly line: number;
  readonly title?: string;
}

/** Undefined if the text is neither kind of document. */
export function readCells(file: SourceFile): SourceFile | undefined {
  const cells = /^\s*\{\s*"\w+"\s*:/.test(file.text) ? notebookCells(file) : fencedCells(file);
  if (!cells) return undefined;
  const python = cells.filter(isPython);
  const ir = python.some(mentionsJit) ? undefined : cells.find(({ code }) => /^[ \t]*tt\.func\b/m.test(code));
  const lines: string[] = [];
  const sections: Section[] = [];
  for (const { code, line, title } of ir ? [ir] : python) {
    while (lines.length < line - 1) lines.push("");
    if (title) sections.push({ title, firstLine: lines.length + 1 });
    for (const text of code.split(LINE_END)) lines.push(text);
  }
  return new SourceFile(file.name, lines.join("\n"), sections);
}

const LINE_END = /\r\n?|\n/;

const mentionsJit = ({ code }: Cell): boolean => /^[ \t]*@.*jit\b|\.jit\(/m.test(code);

/** A cell that does not parse has defined nothing, as in Jupyter. One with a kernel stays, so that its fault is shown. */
function isPython(cell: Cell): boolean {
  if (mentionsJit(cell)) return true;
  const whole = { source: new SourceFile("", cell.code), start: 0, end: cell.code.length };
  return unlessRefused(() => parseStatements(whole).length > 0) ?? false;
}

/** Cells may be indented unlike each other. */
function dedent(code: string): string {
  const margin = /^[ \t]*(?=[^\s#])/m.exec(code)?.[0] ?? "";
  return code.replace(new RegExp(`^${margin}`, "gm"), "").trimEnd();
}

/** Any other `%%` magic makes its cell text in another language. */
const OTHER_LANGUAGE = /^\s*%%(?!(?:time|timeit|capture|prun|debug|python3?)\b|(?:writefile|file)\s.*\.(?:py|tk)\b)/;

/** `f?` and `?f` ask for help. */
const HELP_REQUEST = /^(?:\?+[\w.*]+|[\w.*]+\?+)[ \t]*$/gm;

function notebookCells(file: SourceFile): Cell[] {
  const starts = Array.from(file.text.matchAll(/(?<!\\)"source"\s*:\s*\[?\s*/g), (key) => key.index + key[0].length);
  return listedCells(file).flatMap((cell, index) => {
    const code = cell?.cell_type === "code" ? [cell.source].flat().join("") : undefined;
    if (code === undefined || OTHER_LANGUAGE.test(code)) return [];
    const { line } = file.positionAt(starts[index] ?? 0);
    return [{ code: dedent(code).replace(HELP_REQUEST, ""), line, title: `cell ${index + 1}` }];
  });
}

function listedCells(source: SourceFile): readonly ({ cell_type?: unknown; source?: unknown } | null)[] {
  const refuse = (why: string): never => {
    const help = "open it in Jupyter and save it again, or put the kernel in a .py file";
    throw new CompileError(
      `this is JSON, but not a notebook that can be read: ${why}`,
      { source, start: 0, end: 0 },
      help,
    );
  };
  try {
    const { cells } = JSON.parse(source.text);
    return Array.isArray(cells) ? cells : refuse('it has no list of "cells"');
  } catch (error) {
    if (error instanceof SyntaxError) return refuse(error.message);
    throw error;
  }
}

/** Strings and comments are matched too, so that a fence within one of them is passed over. */
const FENCE_IN_PYTHON =
  /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*'|#.*|^[ \t>]*(```|~~~)/gm;

/** The margin, the fence, the language, and the code up to the closing fence or the end. */
const FENCED = /^([ \t>]*)(`{3,}|~{3,})([^`\r\n]*)(?:\r\n?|\n)(.*?)(?:^[ \t>]*\2[`~]*[ \t]*$|(?!.))/gms;

const CODE_LANGUAGE = /^\W*(?:$|i?py|triton|tk\b|mlir|ttir|llvm)/i;

function fencedCells(file: SourceFile): Cell[] | undefined {
  const { name, text } = file;
  const hasFence =
    /```|~~~/.test(text) && (/\.md$/i.test(name) || [...text.matchAll(FENCE_IN_PYTHON)].some(([, fence]) => fence));
  const cells = Array.from(hasFence ? text.matchAll(FENCED) : [], ({ index, 1: margin, 3: language, 4: code }) => ({
    language,
    code: dedent(margin.includes(">") ? code.replace(/^[ \t]*>+/gm, "") : code),
    line: file.positionAt(index).line + 1,
  }));
  return cells.length > 0 ? cells.filter((cell) => CODE_LANGUAGE.test(cell.language) || mentionsJit(cell)) : undefined;
}
