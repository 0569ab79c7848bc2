// Short messages that float above everything else.

import { byId, html } from "./dom.js";

const SHORTEST_MS = 2500;
const MS_A_LETTER = 70;
const LINES_KEPT = 100;
const AWAY =
  "The server isn’t answering. Your round is safe, and carries on when the server is back.";

let timer;

export function notify(text, tone = "good") {
  const notice = byId("notice");
  notice.hidePopover(); // shown afresh, it rises above any dialog that has opened since
  notice.showPopover();
  notice.dataset.tone = tone;
  notice.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => notice.hidePopover(), SHORTEST_MS + MS_A_LETTER * text.length);
}

/** A screen reader reads out every line of a log, where it may drop a line that is replaced. */
export function announce(text) {
  const log = byId("story");
  log.append(html("p", {}, text));
  if (log.children.length > LINES_KEPT) log.firstChild.remove();
}

/** No text takes the sign down. */
export function showWaiting(text) {
  if (text && text !== byId("waiting-for").textContent) announce(text);
  byId("waiting-for").textContent = text;
  byId("waiting").hidden = !text;
  byId("ask-again").hidden = true;
}

/** Then a raise waits for Ready, so that it and its time are the person's own. */
export const isKeeping = () => !byId("keeping").hidden;

export function showKeeping(keeps) {
  byId("keeping").hidden = !keeps;
}

export function showServerAway(away, reason) {
  const text = reason ?? AWAY; // a screen reader tells of it each time that it is set
  if (away && byId("away").textContent !== text) byId("away").textContent = text;
  byId("away").togglePopover(away);
}
