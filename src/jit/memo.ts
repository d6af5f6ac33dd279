import type { ConfiguredKernel } from "../driver/configured.js";
import type { ImportStamp } from "../driver/sources.js";
import { hashText } from "../ir/hash.js";
import type { Store } from "./store.js";

const CAPACITY = 512;

interface Stored {
  /** What the front end had read when it gave the answers. */
  readonly imports: readonly ImportStamp[];
  readonly answers: readonly [question: string, answer: unknown][];
}

/** What the front end has answered about one kernel. It still holds in a later run that reads the same texts. */
export class Memo {
  private answers = new Map<string, unknown>();
  private restored = false;
  private changed = false;

  constructor(
    private readonly kernel: ConfiguredKernel,
    private readonly store?: Store,
  ) {}

  /** The answer must be plain JSON. */
  recall<T>(question: string, work: () => T): T {
    if (this.answers.has(question)) return this.answers.get(question) as T;
    const answer = work();
    if (this.answers.size >= CAPACITY) this.answers.clear();
    this.answers.set(question, answer);
    this.changed = true;
    return answer;
  }

  async restore(): Promise<void> {
    const { sources } = this.kernel;
    if (this.restored || !this.store || !sources) return;
    this.restored = true;
    const stored = await this.store.get<Stored>(this.key());
    if (stored && sources.agreesWith(stored.imports)) this.answers = new Map(stored.answers);
  }

  async save(): Promise<void> {
    const { sources } = this.kernel;
    if (!this.changed || !this.store || !sources) return;
    this.changed = false;
    await this.store.set(this.key(), { imports: sources.stamps(), answers: [...this.answers] } satisfies Stored);
  }

  private key(): unknown[] {
    const { name, sources, settings } = this.kernel;
    const { signature, types, composites } = settings;
    return ["memo", sources?.root.name, hashText(sources?.root.text ?? ""), name, signature, types, composites];
  }
}
