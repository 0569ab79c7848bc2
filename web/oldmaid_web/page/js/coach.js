// An agent's probabilities for the person's move, written over the cards.

import * as api from "./api.js";
import { byId, html, setAttributes } from "./dom.js";
import { HEIGHT, WIDTH } from "./faces.js";
import { notify } from "./notices.js";
import { displayName, nameOnOffer, tagChosen } from "./players.js";
import { settings } from "./store.js";
import { SIGN_AFTER_MS } from "./waiting.js";
import { wholePercents } from "./words.js";

let timer;

export class Coach {
  /** Called with the coach's name and the turn, whenever it is on for one. */
  onAdvise = () => {};
  #select = byId("coach");
  #board;
  #sitting;
  #turn = null;

  constructor(board, sitting, players, signal) {
    this.#board = board;
    this.#sitting = sitting;
    const fit = players.filter(({ fits }) => fits);
    const options = fit.map((player) => new Option(nameOnOffer(player, board.table), player.name));
    this.#select.replaceChildren(new Option("Off", ""), ...options);
    this.#select.value = fit.find(({ name }) => name === settings.get().coach)?.name ?? "";
    tagChosen(this.#select);
    const changed = () => {
      tagChosen(this.#select);
      settings.change({ coach: this.#select.value });
      this.advise(this.#turn);
    };
    this.#select.addEventListener("change", changed, { signal });
    board.onArrange = () => this.#arrange();
    signal.addEventListener("abort", () => this.advise(null));
  }

  get isOn() {
    return this.#select.value !== "";
  }

  /** Shows the advice for this turn. Null clears it. */
  async advise(turn) {
    const name = this.#select.value;
    this.#turn = turn;
    clear();
    if (!turn || !name) return;
    this.onAdvise(name, turn);
    timer = setTimeout(() => (byId("coach-thinking").hidden = false), SIGN_AFTER_MS);
    const probs = await api
      .advice(this.#sitting, name)
      .catch(({ message }) => notify(message, "bad"));
    if (turn !== this.#turn || name !== this.#select.value) return;
    clear();
    if (probs === null) notify(`${displayName(name)} has no advice: its answer was unreadable.`);
    if (!probs) return;
    const targets = this.#board.seats[turn.giver].cards.map(({ element }, index) => [
      element,
      probs[turn.actions[index]],
    ]);
    if (turn.kind === "raise") targets.push([byId("ready"), probs[turn.nothing], "raise nothing "]);
    const percents = wholePercents(targets.map(([, chance]) => chance));
    targets.forEach(([element, chance, words = ""], index) => {
      const text = `${words}${percents[index]}%`;
      const tone = chance > 0.9 * Math.max(...probs) ? "best" : percents[index] ? "" : "never";
      const badge = html("span", { class: `advice ${tone}`, "aria-hidden": true }, text);
      (words ? element : byId("badges")).append(badge);
      setAttributes(element, { "aria-description": `${displayName(name)}: ${text}` });
    });
    this.#arrange();
  }

  /** Each badge lies at the foot of its card, or as little higher as keeps it clear of the others. */
  #arrange() {
    const placed = [];
    [...byId("badges").children].forEach((badge, index) => {
      const { x, y, height } = this.#board.seats[this.#turn.giver].cards[index].place;
      const { offsetWidth: across, offsetHeight: down } = badge;
      const left = x - (height * WIDTH) / HEIGHT / 2;
      let top = y + height / 2 - down;
      const inTheWay = (other) => other.right > left && Math.abs(other.top - top) < down + 1;
      while (placed.some(inTheWay)) top -= 1;
      placed.push({ right: left + across + 1, top });
      badge.style.translate = `${left}px ${top}px`;
    });
  }
}

function clear() {
  clearTimeout(timer);
  byId("coach-thinking").hidden = true;
  for (const badge of document.querySelectorAll(".advice")) badge.remove();
  for (const element of document.querySelectorAll("[aria-description]")) {
    element.removeAttribute("aria-description");
  }
}
