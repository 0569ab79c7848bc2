// The person's two kinds of turn. Each gives the action that they chose.

import { pace } from "./clock.js";
import { byId, onClick } from "./dom.js";
import { focusFan } from "./keys.js";
import { settings } from "./store.js";

const BEAT_MS = 2400;
const SHORTEST_BEAT_MS = 1300;

/** Waits for a card to be picked from the giver's fan. */
export function drawTurn(board, turn, signal) {
  const { cards, spot } = board.seats[turn.giver];
  return choice(signal, (choose, during) => {
    cards.forEach((card, slot) => {
      card.setRole(
        "draw",
        `Draw card ${slot + 1} of ${cards.length}${card.raised ? ", raised" : ""}`,
      );
      card.element.addEventListener("click", () => choose(turn.actions[slot]), { signal: during });
    });
    cards[0].element.tabIndex = 0;
    focusFan(spot);
    during.addEventListener("abort", () => {
      focusFan(board.seats[0].spot);
      for (const card of cards) card.setRole(null);
    });
  });
}

/** Waits a beat, which starts afresh whenever the person does anything, or else for Ready. */
export function raiseTurn(board, hand, turn, mustWait, signal) {
  const { spot } = board.seats[0];
  return choice(signal, (choose, during) => {
    const ready = () => choose(turn.actions[hand.raised] ?? turn.nothing);
    const held = () => mustWait() || settings.get().wait || document.hidden || isBusy();
    const beat = byId("beat").animate(
      { scale: ["1 1", "0 1"] },
      Math.max(SHORTEST_BEAT_MS, BEAT_MS * pace()),
    );
    const restart = () => {
      byId("beat").hidden = held();
      beat.currentTime = 0;
      beat.play();
    };
    beat.onfinish = () => (held() || byId("beat").hidden ? restart() : ready());
    restart();
    for (const type of ["pointerdown", "click", "keydown", "change"]) {
      document.addEventListener(type, restart, { signal: during });
    }
    onClick("ready", during, ready);
    byId("ready").hidden = false;
    focusFan(spot);
    during.addEventListener("abort", () => {
      beat.onfinish = null;
      beat.cancel();
      if (document.activeElement === byId("ready")) focusFan(spot);
      byId("ready").hidden = true;
    });
  });
}

const isBusy = () => document.querySelector("dialog[open], select:focus") !== null;

/** Runs `offer` with a function that settles the choice, and a signal that lasts until then. */
async function choice(signal, offer) {
  signal.throwIfAborted();
  const made = new AbortController();
  const during = AbortSignal.any([signal, made.signal]);
  try {
    return await new Promise((resolve, reject) => {
      during.addEventListener("abort", () => reject(during.reason));
      offer(resolve, during);
    });
  } finally {
    made.abort();
  }
}
