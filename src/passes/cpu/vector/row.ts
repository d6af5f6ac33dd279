/** The part of a nest's work that is done once for a row, before the loop along the vector axis. */

import {
  arith,
  type Builder,
  byteSize,
  cpu,
  elementOf,
  hasEffect,
  isConstant,
  named,
  numberOf,
  type Op,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { type Form, type Stretch, straightForm, uniform } from "./lines.js";
import { addressIn, lastStart, loadScalar } from "./memory.js";
import type { Leaf, NestPlan } from "./plan.js";
import { slopeOf, slopeOfGrouping, slopeOfResult } from "./slopes.js";

/** The index along each outer axis. */
export type Position = readonly Value[];

/** Where in a row the code is to run, with respect to the nest's bounds. */
export type Zone =
  /** The bounds are all on. With a stretch, addresses and masks may be taken to go on as they are at its start. */
  | { readonly kind: "interior"; readonly stretch?: Stretch }
  /** Nothing is known. */
  | { readonly kind: "edge" }
  /** One of the bounds is off. */
  | { readonly kind: "exterior" };

/** A view along a row: the byte address is `start + (step * position + indices) * bytes`. */
interface Track {
  readonly start: Value;
  readonly step: Value;
  readonly indices: readonly Value[];
}

export function isInWindow(builder: Builder, position: Value, { operands: [low, high] }: Op): Value {
  const spread = (scalar: Value): Value => builder.splat(scalar, position.type);
  // Signed is cheaper in SIMD, and the same for a window that starts at zero.
  if (isConstant(low, 0)) return builder.compare("slt", position, spread(high));
  return builder.compare("ult", builder.sub(position, spread(low)), spread(builder.sub(high, low)));
}

function sloped(tile: Value, slope: number | undefined): Form | undefined {
  return slope === undefined ? undefined : { kind: "varying", tile, slope };
}

export class Row {
  /** The ops that are left for the loop, in order. */
  readonly remaining: readonly Op[];
  readonly #forms = new Map<Value, Form>();
  readonly #tracks = new Map<Value, Track>();

  constructor(
    private readonly builder: Builder,
    readonly plan: NestPlan,
    readonly position: Position,
    private readonly zone: Zone,
  ) {
    const unresolved = plan.ops.filter((op) => !this.#resolve(op));
    this.remaining = this.#withoutDead(unresolved);
  }

  formOf(value: Value): Form {
    return this.#forms.get(value) ?? (value.type.kind === "tensor" ? { kind: "varying", tile: value } : uniform(value));
  }

  slopeOf(value: Value): number | undefined {
    return slopeOf(this.formOf(value));
  }

  trackOf(place: Value): Track {
    return this.#tracks.get(place) as Track;
  }

  /** The number that every lane holds, if it is known. */
  constantOf(value: Value | undefined): number | undefined {
    const form = value && this.formOf(value);
    return form?.kind === "uniform" ? numberOf(form.value) : undefined;
  }

  /** The masks of the remaining accesses that are the same all along the row, each with its scalar. */
  uniformMasks(): Map<Value, Value> {
    const masks = this.remaining.flatMap((op) => (view.isAccess(op) && view.maskOf(op)) || []);
    const forms = masks.map((mask) => [mask, this.formOf(mask)] as const);
    return new Map(forms.flatMap(([mask, form]) => (form.kind === "uniform" ? [[mask, form.value] as const] : [])));
  }

  /** Says whether the loop has nothing more to do for the op. */
  #resolve(op: Op): boolean {
    this.builder.location = op.location;
    if (op.is(view.Make)) {
      this.#tracks.set(op.result, this.#track(op.result));
      return true;
    }
    if (op.is(cpu.Prefetch)) {
      this.#keepInMemory(op.named.view);
      return this.zone.kind !== "interior";
    }
    const isOff = view.isAccess(op) && this.constantOf(view.maskOf(op)) === 0;
    if (op.is(view.Store)) return isOff;
    const form = isOff ? this.#fallback(op) : hasEffect(op) ? undefined : this.#form(op);
    if (form?.kind === "uniform") named(op.result.name, form.value);
    if (form) this.#forms.set(op.result, form);
    return form !== undefined && !(form.kind === "varying" && form.tile === op.result);
  }

  #form(op: Op): Form | undefined {
    const { builder, plan, zone } = this;
    const element = elementOf(op.result.type);
    if (zone.kind === "exterior" && plan.bounds.every((window) => plan.windowsOf.get(op.result)?.includes(window))) {
      return uniform(builder.bool(false));
    }
    const leaf = plan.leaves.get(op.result);
    if (leaf) return this.#leaf(op.result, leaf);
    if (op.is(arith.Constant)) return uniform(builder.constant(op.attrs.value, element));
    if (op.is(view.Load)) return this.#load(op);
    if (op.has("rearranges")) return this.formOf(op.source);
    if (!op.has("elementwise")) return undefined;

    const operands = op.operands.map((operand) => this.formOf(operand));
    if (operands.every((form) => form.kind === "uniform")) {
      return uniform(
        builder.value(
          op.def,
          operands.map(({ value }) => value),
          op.attrs,
          element,
        ),
      );
    }
    const chosen = this.#chosenOperand(op);
    if (chosen) return this.formOf(chosen);
    const stretch = this.#stretchFor(op.result);
    const areStraight = operands.every((form) => form.kind !== "varying");
    const straight = areStraight ? straightForm(builder, op, operands, stretch) : undefined;
    if (straight || plan.vectorAxis === undefined) return straight;
    // Once the row goes by stretches, it costs nothing more to use them for values too.
    const groups = stretch ?? (zone.kind === "interior" && zone.stretch?.isLimited ? zone.stretch : undefined);
    return sloped(op.result, slopeOfResult(op, operands) ?? (groups && slopeOfGrouping(builder, op, operands, groups)));
  }

  /** The operand that a select or a conjunction comes down to, given what is known of the masks. */
  #chosenOperand(op: Op): Value | undefined {
    const [first, second] = op.operands.map((operand) => this.constantOf(operand));
    if (op.is(arith.Select)) return first === undefined ? undefined : op.operands[first ? 1 : 2];
    if (!op.is(arith.AndI) || elementOf(op.result.type).bits !== 1) return undefined;
    if (first !== undefined) return op.operands[first ? 1 : 0];
    return second === undefined ? undefined : op.operands[second ? 0 : 1];
  }

  #stretchFor(value: Value): Stretch | undefined {
    return this.zone.kind === "interior" && this.plan.addressing.has(value) ? this.zone.stretch : undefined;
  }

  #leaf(value: Value, { op, axis }: Leaf): Form | undefined {
    const { builder, plan } = this;
    const across = axis === plan.vectorAxis ? undefined : (this.position[axis] ?? builder.int(0));
    if (op.is(tt.MakeRange)) {
      const start = builder.int(op.attrs.start);
      return across ? uniform(builder.add(across, start)) : { kind: "line", start, step: builder.int(1) };
    }
    const isOn = plan.fullWindows.includes(value) || (this.zone.kind === "interior" && plan.bounds.includes(value));
    if (isOn) return uniform(builder.bool(true));
    if (across) return uniform(isInWindow(builder, across, op));
    const stretch = this.#stretchFor(value);
    // An end that lies behind gives a huge room.
    for (const end of op.operands) stretch?.limit(builder, builder.sub(builder.sub(end, stretch.start), 1), 1);
    return stretch && uniform(isInWindow(builder, stretch.start, op));
  }

  /** What an access gives in the lanes that are off. */
  #fallback(access: Op): Form {
    const other = access.is(view.Load) ? access.named.other : undefined;
    return other ? this.formOf(other) : uniform(this.builder.constant(0, elementOf(access.result.type)));
  }

  /** A load whose lanes all read one element is done once for the row, or else once for each vector. */
  #load(load: Op): Form | undefined {
    const [place, ...rest] = load.operands;
    const { start, step, indices } = this.trackOf(place);
    const isFlat = isConstant(step, 0) && [...indices, ...rest].every((tile) => this.slopeOf(tile) === 0);
    // With no vector axis, the load may have to follow a store of the same nest.
    if (!isFlat || this.plan.vectorAxis === undefined) return undefined;
    const forms = rest.map((operand) => this.formOf(operand));
    if (indices.length > 0 || !forms.every((form) => form.kind === "uniform")) return sloped(load.result, 0);
    const [mask, other] = forms.map(({ value }) => value);
    return uniform(loadScalar(this.builder, elementOf(place.type), start, mask, other));
  }

  #track(place: Value): Track {
    const { builder, plan } = this;
    const { strides, indices } = view.partsOf(place);
    let start = builder.int(0);
    let step = plan.vectorAxis === undefined ? builder.int(0) : strides[plan.vectorAxis];
    const varying: Value[] = [];
    for (const form of indices.map((index) => this.formOf(index))) {
      if (form.kind === "varying") varying.push(form.tile);
      else start = builder.add(start, form.kind === "line" ? form.start : form.value);
      if (form.kind === "line") step = builder.add(step, form.step);
    }
    return { start: addressIn(builder, place, this.position, start), step, indices: varying };
  }

  /** Moves a row that is only prefetched to where reading it cannot trap. */
  #keepInMemory(place: Value): void {
    const { builder } = this;
    const track = this.trackOf(place);
    const last = lastStart(builder, this.plan.length * byteSize(elementOf(place.type)));
    this.#tracks.set(place, { ...track, start: builder.binary(arith.MinUI, track.start, last) });
  }

  #withoutDead(ops: readonly Op[]): Op[] {
    const needed = new Set<Value>();
    const isLive = (op: Op): boolean => {
      if (!op.has("writes") && !needed.has(op.result)) return false;
      for (const operand of op.operands.flatMap((operand) => this.#tracks.get(operand)?.indices ?? operand)) {
        const form = this.formOf(operand);
        if (form.kind === "varying") needed.add(form.tile);
      }
      return true;
    };
    return ops.toReversed().filter(isLive).reverse();
  }
}
