/** `triton.Config`. */
import { Native, type NativeTable } from "../python/calls.js";
import { MutableRecord } from "../python/copy.js";
import { Dict, dictEntries, entry, type PyValue } from "../python/values.js";

/** Each with its default. The fields of a config hold None for one that it does not state. */
const OPTIONS: Readonly<Record<string, PyValue>> = { num_warps: 4n, num_stages: 3n, num_ctas: 1n, maxnreg: null };

export class TritonConfig extends MutableRecord {
  readonly description = "a triton.Config";

  blank(): TritonConfig {
    return new TritonConfig();
  }

  override attribute(name: string): PyValue | undefined {
    if (name === "all_kwargs") return new Native(name, "", () => new Dict([...this.constants, ...this.options]));
    return this.fields.get(name) ?? entry(OPTIONS, name) ?? super.attribute(name);
  }

  get constants(): (readonly [PyValue, PyValue])[] {
    return dictEntries(this.fields.get("kwargs") ?? null);
  }

  get options(): [string, PyValue][] {
    const all = Object.keys(OPTIONS).map((name): [string, PyValue] => [name, this.attribute(name) ?? null]);
    return all.filter(([, value]) => value !== null);
  }
}

const FIELDS = ["kwargs", ...Object.keys(OPTIONS), "pre_hook"];

export const CONFIG: NativeTable = {
  "Config(kwargs, num_warps?, num_stages?, num_ctas?, maxnreg?, pre_hook?, ir_override?, **others)": (
    _,
    kwargs,
    ...rest
  ) => {
    const config = new TritonConfig();
    const values = [kwargs instanceof Dict ? kwargs : new Dict(dictEntries(kwargs)), ...rest];
    for (const [index, name] of FIELDS.entries()) config.setAttribute(name, values[index]);
    return config;
  },
};
