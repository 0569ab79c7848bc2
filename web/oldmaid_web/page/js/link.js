// Game links. People keep these, so a link of every version must always open.

import { Refusal } from "./api.js";
import { notify } from "./notices.js";
import * as store from "./store.js";

// Version 2 adds `stake` and `raising`, and version 3 has `memory` after a `#`. A link is of the
// lowest version that will do, so that older releases can open it.
const VERSION = 3;
const LONGEST_QUERY = 2000; // that every proxy takes. What follows a `#` is never sent to one.
const LABEL_KEYS = ["participant", "prolific_pid", "workerid"];

function linkTo({ deal, stake, raising = true, players: [watched, ...others] }, memory) {
  const query = new URLSearchParams({ v: stake || !raising ? 2 : 1, deal });
  if (stake) query.set("stake", stake);
  if (!raising) query.set("raising", false);
  if (watched !== null) query.set("watch", watched);
  for (const name of others) query.append("vs", name);
  if (!memory) return `?${query}`;
  const learnt = new URLSearchParams({ memory });
  if (`${query}&${learnt}`.length <= LONGEST_QUERY) return `?${query}&${learnt}`;
  query.set("v", 3);
  return `?${query}#${learnt}`;
}

export async function copyLink(sitting, remembers) {
  const link = location.origin + location.pathname + linkTo(sitting, remembers && sitting.memory);
  try {
    await navigator.clipboard.writeText(link);
    notify("Link copied. It deals this round again, against the same players.");
  } catch {
    prompt("Copy this link:", link);
  }
}

const keysIn = (link) => new URLSearchParams(link.match(/\?(\S*)/)?.[1].replace("#", "&"));

export function labelIn(link) {
  const given = new Map([...keysIn(link)].map(([key, value]) => [key.toLowerCase(), value.trim()]));
  return LABEL_KEYS.map((key) => given.get(key)).find(Boolean);
}

/** The label of a participant other than this tab's, if the link has one. */
export const newLabelIn = (link) => labelIn(link) !== store.participant.get() && labelIn(link);

/** Returns the page's address, once this tab has taken its label. */
export function takeLink() {
  const { href, search } = location;
  const label = newLabelIn(href);
  if (label) store.changeParticipant(label);
  // The address is cleared, or a reload would begin the round again.
  if (search) history.replaceState(history.state, "", location.pathname);
  return href;
}

/** The round that a game link asks for, or null if this is no such link. */
export function sittingIn(link) {
  const query = keysIn(link);
  if (!query.has("deal") && !query.has("v")) return null;
  if (Number(query.get("v")) > VERSION) throw new Refusal("That link needs a newer release.");
  if (isCutOff(query)) throw new Refusal("That link is cut off. Ask for the whole of it.");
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

/** The server finds a cut within the code, the players or the memory. These fall outside them. */
function isCutOff(query) {
  const [key, value] = [...query].at(-1);
  const lacksMemory = query.get("v") === "3" && !query.get("memory")?.includes("~");
  return !query.has("deal") || lacksMemory || (!value && "memory".startsWith(key));
}
