/** Neighbours on each side. With four, a host mostly keeps two that live when a quarter of the fleet dies with it. */
const REACH = 2;

/** Members in the order of their places. One that joins or leaves changes the neighbours of four others. */
export class Ring<Member extends { readonly place: string }> {
  readonly #members: Member[] = [];

  /** Whether each member is a neighbour of every other. */
  get isSmall(): boolean {
    return this.#members.length <= 2 * REACH + 1;
  }

  add(member: Member): void {
    this.#members.splice(this.#indexOf(member), 0, member);
  }

  delete(member: Member): void {
    const index = this.#indexOf(member);
    if (this.#members[index] === member) this.#members.splice(index, 1);
  }

  /** None if it is no member. Each is the other's neighbour. */
  neighboursOf(member: Member): Member[] {
    const members = this.#members;
    const index = this.#indexOf(member);
    if (members[index] !== member) return [];
    if (this.isSmall) return members.filter((other) => other !== member);
    const around = Array.from({ length: 2 * REACH + 1 }, (_, at) => members.at((index + at - REACH) % members.length));
    return around.filter((other): other is Member => other !== member);
  }

  #indexOf({ place }: Member): number {
    let [low, high] = [0, this.#members.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#members[middle]?.place ?? '') < place) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
