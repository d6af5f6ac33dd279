import { formatSize } from "../../src/tools/words.js";
import type { Artefact, ExportedFile, Sketch } from "../protocol.js";
import { button, byId, html, show } from "./dom.js";
import { copy } from "./notice.js";
import { describeProblem } from "./problems.js";
import { WorkerClient } from "./worker-client.js";

/** Hands out the kernel's code as files, each with the command that makes the same. */
export class ExportDialog {
  private readonly dialog = byId<HTMLDialogElement>("export-dialog");
  private readonly list = byId("artefacts");
  private readonly worker = new WorkerClient();

  constructor() {
    byId("export-close").addEventListener("click", () => this.dialog.close());
    this.dialog.addEventListener("close", () => this.worker.cancel());
  }

  async open(sketch: Sketch): Promise<void> {
    show(this.list, html("p", { class: "hint" }, "Compiling…"));
    this.dialog.showModal();
    const outcome = await this.worker.call("artefacts", sketch);
    if (outcome?.problem) show(this.list, describeProblem(outcome.problem));
    else if (outcome) show(this.list, ...outcome.value.map(describeArtefact));
  }
}

function describeArtefact({ title, text, files, command, problem }: Artefact): HTMLElement {
  const actions = html("div", { class: "actions" }, text && copyButton("Copy", text), ...files.map(downloadLink));
  return html(
    "article",
    { "aria-label": title },
    html("header", {}, html("h3", {}, title), actions),
    problem && describeProblem(problem),
    command && html("div", { class: "command" }, html("code", {}, command), copyButton("Copy command", command)),
  );
}

function copyButton(label: string, text: string): HTMLElement {
  const element = button(label, async () => {
    element.textContent = (await copy(text)) ? "Copied" : "The browser refused";
  });
  element.addEventListener("blur", () => show(element, label));
  return element;
}

function downloadLink({ name, contents }: ExportedFile): HTMLElement {
  const blob = new Blob([contents as BlobPart], { type: "application/octet-stream" });
  const element = button(`Download ${name}`, () => {
    const href = URL.createObjectURL(blob);
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href));
  });
  element.title = formatSize(blob.size);
  return element;
}
