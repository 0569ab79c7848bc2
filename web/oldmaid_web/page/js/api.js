// Asking the server. Every request holds all that its answer needs, so it is safe to send again.

import { showKeeping, showServerAway } from "./notices.js";
import * as store from "./store.js";

const RETRY_MS = 1000;
const BAD_GATEWAY = 502; // from this status up, a proxy says that it cannot reach the server
const NOT_KEPT = 507; // the server cannot store the round just now
const PATIENCE_MS = 2500;
const AGENTS_SECONDS = 0.25; // after which the server tells what it has, and who is thinking

/** The server's reason for not doing something, in words fit to show. */
export class Refusal extends Error {}

export async function lobby(query) {
  const search = new URLSearchParams();
  for (const [key, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(key, value);
  }
  const choices = JSON.parse(await ask(`lobby?${search}`));
  showKeeping(choices.keeps_rounds);
  return choices;
}

export const study = () => ask("study").then(JSON.parse);
export const standing = (finished) =>
  post("standing", { participant: store.participant.get(), finished });
export const freshDeal = async (rules, seats, first) =>
  (await post("deal", { rules, seats, first })).deal;
export const checkLink = (sitting) => post("link", soFar(sitting));
export const round = (sitting) => post("round", soFar(sitting));
export const pausedRound = (sitting) => post("round", { ...soFar(sitting), patience: 0 });
export const move = (sitting, turn, action) => post("move", { ...soFar(sitting), turn, action });
export const wait = (sitting) => post("wait", soFar(sitting));
export const advice = async (sitting, coach) =>
  (await post("coach", { ...soFar(sitting), coach })).probabilities;
export const replayFile = (sitting) => ask("record", JSON.stringify(soFar(sitting)));
export const openReplay = (file) => ask("replay", file).then(JSON.parse);

/** The sitting's next round: the first draw passes on, and the agents remember. */
export async function nextRound(sitting, { rules, seats, first, stake, raising }, memory) {
  const deal = await freshDeal(rules, seats, (first + 1) % seats);
  const { players, chosen, total } = sitting;
  return { deal, stake, raising, players, chosen, carried: total, memory, moves: [] };
}

/** Who can play at this sitting's table. */
export const lobbyFor = ({ deal, stake = 0, raising = true }) => lobby({ deal, stake, raising });

function soFar({ deal, stake, raising, players, memory, moves, check, seconds, coaches, round }) {
  const ofTab = { patience: AGENTS_SECONDS, participant: store.participant.get() };
  return { deal, stake, raising, players, memory, moves, check, seconds, coaches, round, ...ofTab };
}

const post = (path, message) => ask(path, JSON.stringify(message)).then(JSON.parse);

async function ask(path, body) {
  const { response, text } = await answerTo(path, body);
  if (response.ok) return text;
  throw new Refusal(reasonIn(text) ?? `The server answered ${response.status}.`);
}

/** The table's own refusals give their reason. A proxy's do not. */
function reasonIn(text) {
  try {
    const { detail } = JSON.parse(text);
    return `${detail[0].toUpperCase()}${detail.slice(1)}${/[.?!]$/.test(detail) ? "" : "."}`;
  } catch {
    return null;
  }
}

async function answerTo(path, body) {
  for (;;) {
    const answered = new AbortController();
    const timer = setInterval(() => checkServer(answered.signal), PATIENCE_MS);
    try {
      const response = await fetch(
        `api/${path}`,
        body === undefined ? {} : { method: "POST", body },
      );
      const text = await response.text();
      const reason = response.ok ? null : reasonIn(text);
      const away = reason ? response.status === NOT_KEPT : response.status >= BAD_GATEWAY;
      showServerAway(away, reason);
      if (!away) return { response, text };
    } catch {
      showServerAway(true);
    } finally {
      clearInterval(timer);
      answered.abort();
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** A late answer may be a slow agent's. A server that cannot even send a file has stopped. */
async function checkServer(answered) {
  const signal = AbortSignal.any([answered, AbortSignal.timeout(PATIENCE_MS)]);
  const response = await fetch("icon.svg", { cache: "no-store", signal }).catch(() => null);
  if (!answered.aborted) showServerAway(!response?.ok);
}
