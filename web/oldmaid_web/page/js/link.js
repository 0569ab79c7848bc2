// Game links. People keep these, so a link of every version must always open.

import { Refusal } from "./api.js";
import { notify } from "./notices.js";
import * as store from "./store.js";

// Version 2 adds `stake` and `raising`. A link without them is of version 1, as older releases need.
const VERSION = 2;

export async function copyLink({ deal, stake, raising = true, players, memory }, remembers) {
  const [watched, ...others] = players;
  const query = new URLSearchParams({ v: stake || !raising ? VERSION : 1, deal });
  if (stake) query.set("stake", stake);
  if (!raising) query.set("raising", false);
  if (watched !== null) query.set("watch", watched);
  for (const name of others) query.append("vs", name);
  if (remembers && memory) query.set("memory", memory);
  const link = `${location.origin}${location.pathname}?${query}`;
  try {
    await navigator.clipboard.writeText(link);
    notify("Link copied. It deals this round again, against the same players.");
  } catch {
    prompt("Copy this link:", link);
  }
}

/** The round that the page's address asks for, or null. */
export function takeLink() {
  const { href, search } = location;
  const label = new URLSearchParams(search).get("participant");
  if (label !== null && label !== store.participant.get()) {
    // The next person at a shared machine must not take over the last one's round.
    for (const kept of [store.place, store.sitting, store.latestTable]) kept.set(null);
    store.participant.set(label);
  }
  // The address is cleared, or a reload would begin the round again.
  if (search) history.replaceState(history.state, "", location.pathname);
  return sittingIn(href);
}

/** The round that a game link asks for, or null if this is no such link. */
export function sittingIn(link) {
  const query = new URLSearchParams(link.match(/\?([^#\s]*)/)?.[1]);
  if (!query.has("deal")) return null;
  if (Number(query.get("v")) > VERSION) throw new Refusal("That link needs a newer release.");
  const stake = Number(query.get("stake"));
  if (!Number.isFinite(stake)) throw new Refusal("That link’s stake is not a number.");
  return {
    deal: query.get("deal"),
    stake,
    raising: query.get("raising")?.toLowerCase() !== "false",
    players: [query.get("watch"), ...query.getAll("vs")],
    memory: query.get("memory") ?? "",
    moves: [],
  };
}
