import { describeValue } from "../abi/values.js";
import { DeviceError, messageOf } from "../runtime/errors.js";

/** Users keep these files, so a change to their form needs a new version, and a reader for the old one. */
const HEADER = { format: "tilec-tuning", version: 1 } as const;

/** What a choice was made for. */
export interface TuningCase {
  readonly kernel: string;
  /** The fingerprint of the source, so that an edit makes old results pass by. */
  readonly source: string;
  readonly device: string;
  readonly key: string;
}

export interface Choice {
  /** As text, which is only ever compared with the kernel's own configs. */
  readonly config: string;
  /** What the winner lowered to, under a hash of its variant and the release. The first release did not note it. */
  readonly lowered?: Readonly<Record<string, string>>;
}

type TuningResult = TuningCase & Choice;

const FIELDS = ["kernel", "source", "device", "key", "config"] as const;

/** The autotuner's choices. Those for other devices are kept too, so that one file can serve several machines. */
export class TuningTable {
  private readonly results = new Map<string, TuningResult>();
  private readonly met = new Set<string>();

  /** For a case that is settled without timing, and so leaves no result. True only the first time. */
  isFirstOf(tuningCase: TuningCase): boolean {
    const id = idOf(tuningCase);
    const isNew = !this.met.has(id);
    this.met.add(id);
    return isNew;
  }

  get(tuningCase: TuningCase): Choice | undefined {
    return this.results.get(idOf(tuningCase));
  }

  set({ kernel, source, device, key }: TuningCase, { config, lowered }: Choice): void {
    const result = { kernel, source, device, key, config, lowered };
    this.results.set(idOf(result), result);
  }

  save(): string {
    return `${JSON.stringify({ ...HEADER, results: [...this.results.values()] }, null, 2)}\n`;
  }

  /** Takes all of the text or, if any of it is damaged, none. */
  load(text: string): void {
    for (const result of parseResults(text)) this.set(result, result);
  }
}

function idOf({ kernel, source, device, key }: TuningCase): string {
  return JSON.stringify([kernel, source, device, key]);
}

function parseResults(text: string): readonly TuningResult[] {
  const { format, version, results } = parseJson(text) ?? {};
  if (format !== HEADER.format) throw damaged(`their format is not "${HEADER.format}"`);
  if (typeof version === "number" && version > HEADER.version) {
    throw new DeviceError(`the tuning results have version ${version}, which needs a later release of tilec`);
  }
  if (version !== HEADER.version) throw damaged("they have no known version");
  if (!Array.isArray(results)) throw damaged('"results" is not a list');
  for (const [index, result] of results.entries()) {
    const missing = FIELDS.find((field) => typeof result?.[field] !== "string");
    if (missing) throw damaged(`result ${index + 1} has no "${missing}"`);
  }
  return results;
}

function parseJson(text: string): Record<string, unknown> | null {
  if (typeof text !== "string") throw new DeviceError(`loadTuning() takes text, not ${describeValue(text)}`);
  try {
    // An editor may have added a byte order mark.
    return JSON.parse(text.trimStart());
  } catch (error) {
    throw damaged(messageOf(error));
  }
}

function damaged(problem: string): DeviceError {
  return new DeviceError(`the tuning results are damaged, and were not loaded: ${problem}`);
}
