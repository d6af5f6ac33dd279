import {
  Alternation,
  type BaseParser,
  type IProduction,
  LLkLookaheadStrategy,
  NonTerminal,
  Option,
  Repetition,
  RepetitionMandatory,
  RepetitionMandatoryWithSeparator,
  RepetitionWithSeparator,
  type Rule,
  Terminal,
} from "chevrotain";

const PRODUCTIONS = {
  Alternation,
  Option,
  Repetition,
  RepetitionMandatory,
  RepetitionMandatoryWithSeparator,
  RepetitionWithSeparator,
};

type Choice = { readonly rule: Rule; readonly prodOccurrence: number };

/** Chevrotain calls a lookahead function on the parser. */
type Lookahead<Answer> = (this: BaseParser) => Answer;

function nextToken(parser: BaseParser): number {
  return (parser as BaseParser & { LA(distance: 1): { tokenTypeIdx: number } }).LA(1).tokenTypeIdx;
}

/**
 * Decides by the tokens that each production can start with. Chevrotain's own LL(k) analysis gives the same answers,
 * but enumerates paths to find them, which costs a tenth of a whole run of the command line.
 */
export class FirstSets extends LLkLookaheadStrategy {
  private readonly known = new Map<IProduction, ReadonlySet<number>>();

  override buildLookaheadForOptional(choice: Choice & { prodType: keyof typeof PRODUCTIONS }): Lookahead<boolean> {
    const first = this.firstOf(find(choice, choice.prodType));
    return function () {
      return first.has(nextToken(this));
    };
  }

  override buildLookaheadForAlternation(choice: Choice): Lookahead<number | undefined> {
    const alternatives = new Map<number, number>();
    for (const [index, alternative] of partsOf(find(choice, "Alternation")).entries()) {
      for (const token of this.firstOf(alternative)) alternatives.set(token, index);
    }
    return function () {
      return alternatives.get(nextToken(this));
    };
  }

  /** No rule of the grammar matches nothing, so only an option or a repetition lets the next part start it. */
  private firstOf(production: IProduction): ReadonlySet<number> {
    if (production instanceof NonTerminal) return this.firstOf(production.referencedRule);
    if (production instanceof Terminal) {
      const { tokenTypeIdx = 0, categoryMatches = [] } = production.terminalType;
      return new Set([tokenTypeIdx, ...categoryMatches]);
    }
    const known = this.known.get(production);
    if (known) return known;
    const first = new Set<number>();
    for (const part of partsOf(production)) {
      for (const token of this.firstOf(part)) first.add(token);
      if (!(production instanceof Alternation || part instanceof Option || part instanceof Repetition)) break;
    }
    this.known.set(production, first);
    return first;
  }
}

function partsOf(production: IProduction): IProduction[] {
  return production instanceof Terminal || production instanceof NonTerminal ? [] : (production as Rule).definition;
}

function find({ rule, prodOccurrence }: Choice, type: keyof typeof PRODUCTIONS): IProduction {
  const productions: IProduction[] = [rule];
  for (const production of productions) {
    if (production instanceof PRODUCTIONS[type] && production.idx === prodOccurrence) return production;
    productions.push(...partsOf(production));
  }
  throw new Error(`the rule ${rule.name} has no ${type} ${prodOccurrence}`);
}
