// The person's record: their streak, and the counts behind their tells.

import { record } from "./store.js";

const DEALS_KEPT = 1000;

/** Says whether the round counted. A deal that the person has played before does not. */
export function addRound({ places }, tells, { names, deal }) {
  const kept = { deals: [], ...record.get() };
  if (kept.deals.includes(deal)) return false;
  kept.deals = [...kept.deals, deal].slice(-DEALS_KEPT);
  // A round that was cut off still counts for a person who was out by then.
  if (places[0]) {
    const cameLast = places[0] === places.length;
    kept.rounds += 1;
    kept.lasts += cameLast;
    kept.streak = cameLast ? 0 : kept.streak + 1;
    kept.best = Math.max(kept.best, kept.streak);
  }
  for (const [when, counts] of Object.entries(tells.raises)) {
    kept.raises[when] = sum(kept.raises[when], counts);
  }
  const takes = new Map(kept.takes);
  for (const [seat, counts] of Object.entries(tells.takes)) {
    takes.set(names[seat], sum(takes.get(names[seat]), counts));
  }
  record.set({ ...kept, takes: [...takes] });
  return true;
}

function sum(total, counts) {
  return Object.fromEntries(
    Object.entries(counts).map(([key, count]) => [key, count + (total?.[key] ?? 0)]),
  );
}
