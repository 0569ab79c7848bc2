// The discards.

import { stillCard } from "./card.js";
import { byId, html } from "./dom.js";
import { counted } from "./words.js";

const PAIRS_SHOWN = 4;
const TILTS = [-7, 5, -2, 9, -10, 2];

export class Pile {
  spot = byId("pile");
  #values = [];
  #cards = [];
  #newCard;

  constructor(newCard) {
    this.#newCard = newCard;
    this.replace([]);
  }

  replace(values) {
    this.#values = [];
    this.#cards = [];
    this.spot.replaceChildren();
    this.add(values);
  }

  /** Cards in `arriving` go on top if they are among the values, and underneath if not. */
  add(values, arriving = []) {
    const spare = [...arriving];
    const top = values.slice(-2 * PAIRS_SHOWN).map((value) => {
      const index = spare.findIndex((card) => card.face === value[0]);
      return index < 0 ? this.#newCard(value) : spare.splice(index, 1)[0];
    });
    for (const card of [...spare, ...top]) {
      card.raised = card.paired = false;
      card.setRole(null);
      this.spot.append(card.element);
    }
    this.#values.push(...values);
    this.#cards.push(...spare, ...top);
    const pairs = `${counted(this.#values.length / 2, "pair")} out`;
    byId("pairs-out").textContent = pairs;
    byId("discards").ariaLabel = `Discards: ${pairs}`;
  }

  arrange(box, delayOf) {
    this.#cards.forEach((card, index) => {
      const fromTop = this.#cards.length - 1 - index;
      const side = fromTop % 2 ? -1 : 1;
      const angle = TILTS[(index >> 1) % TILTS.length] + 5 * side;
      card.element.style.zIndex = index;
      card.element.classList.toggle("buried", fromTop >= 2 * PAIRS_SHOWN);
      card.moveTo(
        { x: box.x + side * 0.15 * box.height, y: box.y, height: 0.9 * box.height, angle },
        delayOf(card),
      );
    });
  }

  /** Every discard, in a dialog. In the hidden-card game, they are how the odd rank is found. */
  spread() {
    const classes = [...new Set(this.#values.map(([, group]) => group))].sort((a, b) => a - b);
    const groups = classes.map((pairingClass) => {
      const values = this.#values.filter(([, group]) => group === pairingClass);
      return html("div", {}, ...values.map((value) => stillCard(value, null)));
    });
    byId("discarded-cards").replaceChildren(
      ...(groups.length ? groups : ["No pairs are out yet."]),
    );
    byId("discarded").showModal();
  }
}
