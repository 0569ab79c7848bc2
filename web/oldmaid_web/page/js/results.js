// The results card.

import * as api from "./api.js";
import { stillCard } from "./card.js";
import { pause } from "./clock.js";
import { byId, download, html, onClick } from "./dom.js";
import { cardInSentence } from "./faces.js";
import { showStreak } from "./heading.js";
import { go, withNotice } from "./navigation.js";
import { nameTag, portrait } from "./players.js";
import * as store from "./store.js";
import { goOn } from "./study.js";
import { findings } from "./tells.js";
import { placeName, signed, winnings } from "./words.js";

const LONGEST_REVEAL_MS = 2400;
const REPEATED = "You have played this deal before, so it adds nothing to your streak or tells.";

export async function offerResults(board, sitting, memory, share, signal) {
  const dialog = byId("results");
  const on = (id, action) => onClick(id, signal, withNotice(action));
  const { round, rounds } = sitting; // of a study
  const onward = round === rounds ? "Finish" : "Next round";
  byId("again").textContent = round ? onward : "Play again";
  on("again", async () =>
    round
      ? goOn(round)
      : go({ screen: "play", sitting: await api.nextRound(sitting, board.table, memory) }),
  );
  on("review", async () =>
    go({ screen: "review", file: await api.replayFile(sitting), own: true }),
  );
  on("save-round", async () => download(`${board.table.deal}.json`, await api.replayFile(sitting)));
  on("share-round", share);
  on("new-table", () => go({ screen: "lobby" }));
  on("open-results", () => dialog.showModal());

  showRecord();
  byId("total-line").hidden = sitting.total === undefined;
  byId("total").textContent = signed(sitting.total ?? 0);
  byId("open-results").hidden = false;
  await reveal(board, dialog, signal);
  board.uncoverAside();
}

/** Everything is laid out first and then uncovered, so that the buttons hold still. */
async function reveal({ step, table }, dialog, signal) {
  const order = step.places.map((_, seat) => seat).filter((seat) => step.places[seat]);
  order.sort((one, other) => step.places[one] - step.places[other]);
  const rows = order.map((seat) => rankingRow(step, table, seat));
  const aside = step.aside[0] && hiddenCard(step.aside[0]);
  byId("verdict").textContent = verdict(step);
  byId("ranking").replaceChildren(...rows);
  byId("ranking").style.setProperty("--rows", Math.ceil(rows.length / 2)); // if it has two columns
  byId("reveal").replaceChildren(aside ?? "");
  const covered = [...rows, ...(aside ? [aside] : []), byId("standing")];
  for (const element of covered) element.classList.add("covered");
  dialog.showModal();
  dialog.scrollTop = 0;
  showStreak();
  for (const element of covered) {
    await pause(Math.min(550, LONGEST_REVEAL_MS / covered.length), signal);
    element.classList.remove("covered");
  }
}

function verdict({ places, truncated }) {
  if (truncated) return "Nobody came last";
  if (places[0] === places.length) return "You’re the Old Maid";
  return places[0] === 1 ? "First out!" : "You’re safe";
}

function rankingRow(step, table, seat) {
  const { places, hands } = step;
  const kinds = [seat === 0 && "you", places[seat] === places.length && "last"];
  const [won, unit] = winnings(step, table, seat)?.split(/(?= )/) ?? [];
  const tone = step.rewards[seat] < 0 ? "note loss" : "note";
  return html(
    "li",
    { class: kinds.filter(Boolean).join(" ") },
    html("span", { class: "place" }, placeName(places[seat], places.length)),
    portrait(table.names[seat]),
    nameTag(table.names, seat),
    ...hands[seat].map((value) => stillCard(value, table.old_maid_class)),
    won && html("span", { class: tone }, won, html("span", { class: "unit" }, unit)),
  );
}

function hiddenCard(value) {
  const sides = [
    html("span", { class: "still" }, html("span", { class: "back" })),
    stillCard(value, null),
  ];
  const words = html("p", {}, "The hidden card was ", html("b", {}, cardInSentence(value)), ".");
  return html("div", {}, html("span", { class: "turning" }, ...sides), words);
}

/** The card's streak and its foremost tell. */
export function showRecord() {
  const { streak, best, deals } = store.record.get();
  const repeated = deals && store.sitting.get()?.repeated;
  byId("streak-line").replaceChildren(
    "Not-last streak ",
    html("b", {}, `${streak}`),
    html("span", { class: "note" }, ` best ${best}`),
    repeated ? html("span", { class: "note why" }, REPEATED) : "",
  );
  const [tell] = findings();
  byId("tell-teaser").hidden = !tell;
  byId("tell-teaser").replaceChildren(html("b", {}, "Your tells"), html("span", {}, tell));
}
