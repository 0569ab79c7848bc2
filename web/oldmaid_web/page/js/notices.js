// Short messages that float above everything else.

import { byId } from "./dom.js";

const SHORTEST_MS = 2500;
const MS_A_LETTER = 70;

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

export function showServerAway(away) {
  byId("away").togglePopover(away);
}
