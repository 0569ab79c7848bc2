// Waiting for a slow agent, under a sign that says so and offers a way out.

import * as api from "./api.js";
import { byId, onClick } from "./dom.js";
import { showWaiting } from "./notices.js";

export const SIGN_AFTER_MS = 1000;

/** The news once this agent has moved. Only this asking keeps the agents playing. */
export async function afterMoveBy(name, sitting, signal) {
  for (;;) {
    try {
      const news = await api.wait(sitting).finally(() => signal.throwIfAborted());
      const hasMoved = news.check !== sitting.check;
      showWaiting(hasMoved ? "" : `${name} is thinking…`);
      if (hasMoved) return news;
    } catch (error) {
      if (!(error instanceof api.Refusal)) throw error;
      showWaiting(error.message);
      byId("ask-again").hidden = false;
      await new Promise((resolve) => onClick("ask-again", signal, resolve));
      showWaiting("");
    }
  }
}

/** Any answer can be late: an agent may be slow to sit down, or to catch up after a restart. */
export async function withSign(answer) {
  const text = "Waiting for the agents…";
  const timer = setTimeout(() => showWaiting(text), SIGN_AFTER_MS);
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    if (byId("waiting-for").textContent === text) showWaiting("");
  }
}
