// Game links. People keep these, so a link of version 1 must always open.

import { Refusal } from "./api.js";
import { notify } from "./notices.js";

const VERSION = 1;

export async function copyLink({ deal, players: [watched, ...others], memory }, remembers) {
  const query = new URLSearchParams([
    ["v", VERSION],
    ["deal", deal],
  ]);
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
  const query = new URLSearchParams(location.search);
  if (!query.has("deal")) return null;
  history.replaceState(null, "", location.pathname); // or a reload would begin the round again
  if (Number(query.get("v")) > VERSION) throw new Refusal("That link needs a newer release.");
  return {
    deal: query.get("deal"),
    players: [query.get("watch"), ...query.getAll("vs")],
    memory: query.get("memory") ?? "",
    moves: [],
  };
}
