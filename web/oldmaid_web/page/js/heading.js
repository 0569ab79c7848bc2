// The bar above the table.

import { byId, onClick } from "./dom.js";
import { copyLink } from "./link.js";
import { record } from "./store.js";

/** Returns the function that copies the round's link. A replay file has no `sitting`, so no link. */
export function showHeading(table, sitting, players, signal) {
  byId("title").textContent = table.title + (table.stake ? `, stake ${table.stake}` : "");
  byId("help-rules").textContent = table.about;
  byId("help-shuffled").hidden = !table.shuffled;
  byId("progress").textContent = sitting?.round ? `Round ${sitting.round} of ${sitting.rounds}` : "";
  byId("deal").hidden = !table.deal;
  byId("deal-code").textContent = table.deal;
  byId("copy-link").hidden = !sitting;
  const remembers = players.some(({ name, memory }) => memory && table.names.includes(name));
  const share = () => copyLink({ ...sitting, deal: table.deal }, remembers);
  onClick("copy-link", signal, share);
  return share;
}

export function showStreak() {
  byId("streak").textContent = record.get().streak;
}
