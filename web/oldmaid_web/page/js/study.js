// A study: its introduction, the way from round to round, and its completion.
//
// The server keeps each participant's place, so the page asks for it whenever it loads.

import * as api from "./api.js";
import { byId, html, onClick } from "./dom.js";
import { labelIn } from "./link.js";
import { go, withNotice } from "./navigation.js";
import { showKeeping } from "./notices.js";
import * as store from "./store.js";
import { counted } from "./words.js";

let brief;
let going; // a second press waits for the first, or its round would seem to be another tab's

/** Says whether the server runs a study, and if it does, takes the participant to their place. */
export async function join(link) {
  brief = await api.study();
  if (!brief) return false;
  document.body.classList.add("study");
  showKeeping(true);
  // A newcomer who opens the bare address in this tab is not the participant who had it before.
  const [{ type }] = performance.getEntriesByType("navigation");
  if (type === "navigate" && !labelIn(link)) store.changeParticipant("");
  const isKnown = store.participant.get() && (await withNotice(goOn)());
  if (!isKnown) await go({ screen: "study", needsLabel: true });
  return true;
}

/** `finished` is the round that the participant is done with, or 0 for the introduction. */
export function goOn(finished) {
  going ??= goToStanding(finished).finally(() => (going = null));
  return going;
}

async function goToStanding(finished) {
  const { sitting, completion } = await api.standing(finished);
  if (!sitting) return go({ screen: "study", completion });
  const table = { deal: "", players: [], rounds: brief.rounds, check: null };
  return go({ screen: "play", sitting: { ...ofThisTab(sitting), ...table, ...sitting } });
}

/** The raised card and the turn's clock. If another tab has offered the turn, its time is lost. */
function ofThisTab({ round, moves, begun }) {
  if (!begun) return {};
  const local = store.sitting.get();
  const isCurrent = local?.round === round && local.moves.length >= moves.length;
  return isCurrent ? local : { turn: { number: moves.length, offered: null } };
}

export const load = (place) => place;

export const remembered = () => ({ screen: "lobby" });

export async function show({ needsLabel, completion }, signal) {
  const rounds = counted(brief.rounds, "round");
  byId("study-title").textContent = completion ? "Thank you" : "Old Maid";
  byId("study-text").textContent = completion ? "Every round has been saved." : brief.introduction;
  byId("completion").replaceChildren(...(completion ? wayToFinish(completion) : []));
  byId("identify").hidden = !needsLabel;
  byId("begin").hidden = Boolean(needsLabel || completion);
  byId("begin").textContent = `Begin ${rounds}`;
  const begin = withNotice(() => goOn(0));
  onClick("begin", signal, begin);
  byId("study-title").focus();
}

/** Only a web address becomes a link. Anything else is a code, and stays text. */
function wayToFinish(completion) {
  return /^https?:\/\/\S+$/i.test(completion)
    ? ["To finish, go to", html("a", { href: completion, rel: "noreferrer" }, completion)]
    : ["Your completion code is", html("code", {}, completion)];
}
