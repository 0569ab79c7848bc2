// The table as the latest step left it. It knows no rules: it shows what the server says.

import { Card } from "./card.js";
import { byId, onClick } from "./dom.js";
import { boxOf, clamp, fan } from "./fan.js";
import { announce } from "./notices.js";
import { Pile } from "./pile.js";
import { Seat } from "./seat.js";
import { winnings, Words } from "./words.js";

const ABOVE_THE_PILE = 200;

export class Board {
  /** The step on show. */
  step = null;
  /** Called whenever the cards in a hand have changed. */
  onChange = () => {};
  /** Called whenever the cards have been sent to new places. */
  onArrange = () => {};
  /** Keeps the hidden card face down, for the results card to turn over. */
  coversAside = false;
  #element = byId("board");
  #aside = null;
  #deck = null;
  #newCard = (value) => {
    const card = new Card(value, this.table.old_maid_class);
    card.moveTo(this.#deck);
    return card;
  };

  constructor(table, signal) {
    this.table = table;
    this.words = new Words(table);
    this.pile = new Pile(this.#newCard);
    this.seats = table.names.map((_, seat) => new Seat(table.names, seat));
    const [seatZero, ...others] = this.seats.map((seat) => seat.element);
    byId("own").replaceChildren(seatZero);
    byId("opponents").replaceChildren(...others);
    byId("aside").replaceChildren();
    byId("arrow").hidden = true;
    this.#element.dataset.seats = table.seats;
    this.#element.dataset.crowd = table.seats > 7 ? "large" : table.seats > 4 ? "medium" : "small";
    this.#element.style.setProperty("--opponents", others.length);

    onClick("discards", signal, () => this.pile.spread());
    const resizes = new ResizeObserver(() => this.arrange());
    for (const id of ["board", "pile"]) resizes.observe(byId(id));
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  say(text) {
    byId("status").textContent = text;
    announce(text);
  }

  /** Marks the seat that is to draw. */
  point(drawer) {
    this.seats.forEach((seat, number) =>
      seat.element.classList.toggle("active", number === drawer),
    );
  }

  uncoverAside() {
    this.coversAside = false;
    this.#aside?.show(this.step.aside[0]);
  }

  /** Goes on to the next step. Cards that have left the hands fly to the discards. */
  show(step, delayOf) {
    this.pile.add(step.discarded, this.#fillHands(step));
    this.arrange(delayOf);
  }

  /** Shows the last of these steps at once. */
  jumpTo(steps) {
    const step = steps.at(-1);
    this.#element.classList.add("jumping");
    for (const card of this.#fillHands(step)) card.element.remove();
    this.pile.replace(steps.flatMap(({ discarded }) => discarded));
    this.seats.forEach((seat, number) => seat.raise(number === step.giver ? step.raised : null));
    this.point(step.drawer);
    this.say(this.words.step(step, steps.at(-2)));
    this.arrange();
    this.#element.getBoundingClientRect(); // so that the cards are there before they can glide again
    this.#element.classList.remove("jumping");
  }

  arrange(delayOf = () => 0) {
    if (!this.step) return;
    this.seats.forEach((seat) => seat.gather());
    this.onChange();
    const source = this.seats[this.step.draw_from];
    for (const seat of this.seats) seat.element.classList.toggle("source", seat === source);
    // Measuring also settles where moved cards start from, so it comes before any is sent on.
    const spots = this.seats.map((seat) => this.#spotOf(seat, seat === source));
    const [pile, aside] = [this.#box(this.pile.spot), this.#box(byId("aside"))];
    byId("arrow").hidden = !source;
    this.seats.forEach((seat, number) => {
      const { box, towards } = spots[number];
      const places = fan(box, seat.cards, seat === source || !seat.isHidden, towards);
      seat.cards.forEach((card, index) => {
        card.element.style.zIndex = ABOVE_THE_PILE + index;
        card.moveTo(places[index], delayOf(card));
      });
      if (seat === source && places.length) moveArrow(box, places, towards);
    });
    this.pile.arrange(pile, delayOf);
    this.#aside?.moveTo(aside);
    this.onArrange();
  }

  #fillHands(step) {
    this.step = step;
    byId("set-aside").hidden = !step.aside.length;
    this.#element.dataset.step = step.kind;
    this.#deck = this.#box(this.pile.spot);
    for (const value of step.aside) {
      this.#aside ??= this.#newCard(null);
      this.#aside.show(this.coversAside ? null : value);
      if (!this.#aside.element.isConnected) byId("aside").append(this.#aside.element);
    }
    return this.seats.flatMap((seat, number) => {
      const spare = seat.hold(step.hands[number], this.#newCard);
      seat.showPlace(step.places[number], this.seats.length, winnings(step, this.table, number));
      return spare;
    });
  }

  /** Where seats are too small to pick a card from, the fan to draw from is brought forward. */
  #spotOf(seat, isSource) {
    const forward = byId("forward");
    const box = this.#box(isSource && forward.offsetParent ? forward : seat.spot);
    return { box, towards: this.#box(seat.spot).x };
  }

  #box(element) {
    return boxOf(element, this.#element);
  }
}

function moveArrow(box, places, towards) {
  const x = clamp(towards, places[0].x, places.at(-1).x);
  byId("arrow").style.translate = `${x}px ${box.y - box.height / 2}px`;
}
