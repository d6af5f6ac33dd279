interface Marked {
  mark: number;
}

let lastMark = 0;

/**
 * A set of ops or values that is kept in its members, and so needs no hashing. Each is in one such set at a time:
 * it leaves this one when another takes it.
 */
export class Marks {
  readonly #mark = ++lastMark;

  has(member: Marked): boolean {
    return member.mark === this.#mark;
  }

  /** Says whether the member is new. */
  add(member: Marked): boolean {
    const isNew = !this.has(member);
    member.mark = this.#mark;
    return isNew;
  }

  delete(member: Marked): void {
    member.mark = 0;
  }
}
