// One place at the table: who sits there, and the cards in their hand.

import { html, putInOrder } from "./dom.js";
import { nameTag, portrait, seatName } from "./players.js";
import { counted, placeName, signed } from "./words.js";

export class Seat {
  cards = [];
  spot = html("div", { class: "spot hand", tabindex: -1 });
  #note = html("span", { class: "count" });
  #total = html("span", { class: "total", hidden: "" });
  #medal = html("span", { class: "medal", "aria-hidden": true });

  constructor(names, seat) {
    const label = html("span", { class: "label" }, nameTag(names, seat), this.#note);
    const face = portrait(names[seat]);
    const plate = html("div", { class: "plate" }, face, this.#medal, label, this.#total);
    this.element = html(
      "div",
      { class: "seat", role: "group", "aria-label": seatName(names, seat) },
      plate,
      this.spot,
    );
  }

  get isHidden() {
    return this.cards.some((card) => !card.face);
  }

  /** Shows these values, with the cards that it has where it can. Returns the cards left over. */
  hold(values, newCard) {
    const spare = this.cards.toSorted((one, other) => one.paired - other.paired);
    const take = (face) => {
      const index = spare.findIndex((card) => card.face === face);
      return index < 0 ? null : spare.splice(index, 1)[0];
    };
    const same = values.map((value) => take(value?.[0] ?? null));
    this.cards = values.map((value, index) => {
      const card = same[index] ?? take(null) ?? newCard(value);
      card.show(value);
      card.paired = card.arriving = false;
      return card;
    });
    return spare;
  }

  /** `won` is what it is paid, where that is shown. */
  showPlace(place, seats, won) {
    const out = place !== null && place < seats;
    const holding = out && !this.cards.length ? "Out" : counted(this.cards.length, "card");
    this.#note.textContent = won ?? holding;
    this.#medal.textContent = place ? placeName(place, seats) : "";
    this.element.classList.toggle("out", out);
    this.element.classList.toggle("last", place === seats);
  }

  /** What it has won over the sitting. */
  showTotal(amount) {
    this.#total.hidden = false;
    this.#total.replaceChildren("Total ", html("b", {}, signed(amount)));
  }

  /** Raises the card at this index and lowers the rest. */
  raise(index) {
    this.cards.forEach((card, at) => (card.raised = at === index));
  }

  /** The engine shuffles a fan for every draw, so a back must not look as if it can be followed. */
  shuffle() {
    const keyed = this.cards.map((card) => [Math.random(), card]);
    this.cards = keyed.sort(([one], [other]) => one - other).map(([, card]) => card);
  }

  gather() {
    putInOrder(
      this.spot,
      this.cards.map((card) => card.element),
    );
  }
}
