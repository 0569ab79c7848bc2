// The person's record: their streak, and the counts behind their tells.

import { record } from "./store.js";

export function addRound({ places }, tells, names) {
  const kept = record.get();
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
}

function sum(total, counts) {
  return Object.fromEntries(
    Object.entries(counts).map(([key, count]) => [key, count + (total?.[key] ?? 0)]),
  );
}
