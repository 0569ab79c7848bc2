// The person's own cards, one of which they may push up at any time.

import { focusFan, rove } from "./keys.js";

export class Hand {
  /** Called when the person raises or lowers a card. */
  onRaise = () => {};
  /** From the person's choice until the draw that answers it, the raise stands. */
  locked = false;
  #board;
  #seat;

  constructor(board, signal) {
    this.#board = board;
    this.#seat = board.seats[0];
    rove(this.#seat.spot, signal);
    this.#seat.spot.addEventListener("click", ({ target }) => this.#toggle(target), { signal });
    board.onChange = () => this.#refresh();
  }

  /** The index of the raised card, or -1. */
  get raised() {
    return this.#seat.cards.findIndex((card) => card.raised);
  }

  get raisedFace() {
    return this.#seat.cards[this.raised]?.face ?? null;
  }

  raise(face) {
    for (const card of this.#seat.cards) card.raised = card.face === face;
    this.#board.arrange();
  }

  #toggle(target) {
    const card = this.#seat.cards.find(({ element }) => element.contains(target));
    // The second tap of a double tap on a draw lands on the card that was drawn.
    if (!card || this.locked || card.paired || card.arriving) return;
    this.raise(card.raised ? null : card.face);
    this.onRaise();
  }

  #refresh() {
    const { kind } = this.#board.step;
    const { cards } = this.#seat;
    const stop = cards.find(({ element }) => element === document.activeElement) ?? cards[0];
    const mayRaise = this.#board.table.raising && kind !== "deal" && kind !== "end";
    for (const card of cards) card.setRole(mayRaise ? "raise" : null);
    if (mayRaise && stop) stop.element.tabIndex = 0;
    // A card that is drawn or discarded takes the focus with it.
    if (document.activeElement.matches("body, .card[role=img]")) focusFan(this.#seat.spot);
  }
}
