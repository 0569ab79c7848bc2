// An agent's probabilities for the person's move, written on the cards.

import * as api from "./api.js";
import { byId, html, setAttributes } from "./dom.js";
import { notify } from "./notices.js";
import { displayName } from "./players.js";
import { settings } from "./store.js";
import { percent } from "./words.js";

export class Coach {
  #select = byId("coach");
  #board;
  #sitting;
  #turn = null;

  constructor(board, sitting, players, signal) {
    this.#board = board;
    this.#sitting = sitting;
    const names = players.filter(({ fits }) => fits).map(({ name }) => name);
    const options = names.map((name) => new Option(displayName(name), name));
    this.#select.replaceChildren(new Option("Off", ""), ...options);
    this.#select.value = names.includes(settings.get().coach) ? settings.get().coach : "";
    const changed = () => {
      settings.change({ coach: this.#select.value });
      this.advise(this.#turn);
    };
    this.#select.addEventListener("change", changed, { signal });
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
    const odds = await api
      .advice(this.#sitting, name)
      .catch(({ message }) => notify(message, "bad"));
    if (!odds || turn !== this.#turn || name !== this.#select.value) return;
    const targets = this.#board.seats[turn.giver].cards.map(({ element }, index) => [
      element,
      turn.actions[index],
    ]);
    if (turn.kind === "raise") targets.push([byId("ready"), turn.nothing, "raise nothing "]);
    clear();
    const likeliest = Math.max(...odds);
    for (const [element, action, words = ""] of targets) {
      const text = words + percent(odds[action]);
      const tone = odds[action] > 0.9 * likeliest ? "best" : odds[action] < 0.005 ? "never" : "";
      element.append(html("span", { class: `odds ${tone}`, "aria-hidden": true }, text));
      setAttributes(element, { "aria-description": `${displayName(name)}: ${text}` });
    }
  }
}

function clear() {
  for (const badge of document.querySelectorAll(".odds")) {
    badge.parentElement.removeAttribute("aria-description");
    badge.remove();
  }
}
