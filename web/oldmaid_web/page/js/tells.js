// The person's bluff profile, and what an opponent could read from it.

import { byId, html } from "./dom.js";
import { displayName } from "./players.js";
import { record } from "./store.js";
import { counted, percent } from "./words.js";

const ROUNDS_NEEDED = 3;
const FEWEST_CASES = 4; // below which no habit is named
const CLEAR_GAP = 0.3; // between two shares, for one to count as a habit

const SITUATIONS = {
  holding: "Holding the Old Maid",
  otherwise: "Without it",
  secret: "When nobody knows it",
};
const RAISES = { old_maid: "the Old Maid", plain: "another card", nothing: "nothing" };
const NO_RAISES = { old_maid: 0, plain: 0, nothing: 0 };

/** Sentences about the person's habits, the most telling first. None until there are enough rounds. */
export function findings({ rounds, raises, takes } = record.get()) {
  if (rounds < ROUNDS_NEEDED) return [];
  const found = [...raiseFindings(raises), ...neverTakes(takes), ...takes.flatMap(takeFindings)];
  return found.length ? found : ["No clear tell so far."];
}

export function showTells() {
  const kept = record.get();
  const figures = [
    ["Rounds", kept.rounds],
    ["Came last", kept.lasts],
    ["Streak", kept.streak],
    ["Best", kept.best],
  ];
  const score = figures.map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, `${value}`)),
  );
  byId("tells-body").replaceChildren(html("dl", { class: "score" }, ...score), ...profile(kept));
}

function profile(kept) {
  if (kept.rounds < ROUNDS_NEEDED) {
    const more = counted(ROUNDS_NEEDED - kept.rounds, "more round");
    return [
      html("p", { class: "note" }, `Play ${more} to see what your raises and draws give away.`),
    ];
  }
  const raises = Object.keys(SITUATIONS).filter((when) => total(kept.raises[when] ?? NO_RAISES));
  return [
    html("ul", { class: "findings" }, ...findings(kept).map((text) => html("li", {}, text))),
    raises.length ? html("h3", {}, "What you raise") : "",
    ...raises.map((when) => raiseRow(SITUATIONS[when], kept.raises[when])),
    kept.takes.length ? html("h3", {}, "Raised cards that you take") : "",
    ...kept.takes.map(takeRow),
  ];
}

function raiseRow(situation, counts) {
  const offers = total(counts);
  const parts = Object.keys(RAISES)
    .filter((kind) => counts[kind])
    .map((kind) => [kind, counts[kind] / offers])
    .map(([kind, share]) => [kind, share, `${RAISES[kind]} ${percent(share)}`]);
  return row(situation, counted(offers, "offer"), parts);
}

function takeRow([name, { raises, taken, by_chance }]) {
  const words = `${percent(taken / raises)} taken, where chance gives ${percent(by_chance / raises)}`;
  return row(`From ${displayName(name)}`, counted(raises, "raise"), [
    ["taken", taken / raises, words],
  ]);
}

function row(title, count, parts) {
  const bars = parts.map(([kind, share]) => {
    const bar = html("span", { class: kind });
    bar.style.width = `${100 * share}%`;
    return bar;
  });
  return html(
    "div",
    { class: "tell" },
    html("p", {}, html("b", {}, title), html("span", {}, count)),
    html("div", { class: "shares", "aria-hidden": true }, ...bars),
    html(
      "p",
      { class: "key" },
      ...parts.map(([kind, , words]) => html("span", { class: kind }, words)),
    ),
  );
}

function* raiseFindings({ holding = NO_RAISES, otherwise = NO_RAISES }) {
  const raised = (counts) => counts.old_maid + counts.plain;
  const all = raised(holding) + raised(otherwise);
  if (all >= FEWEST_CASES && holding.old_maid / all >= 1 - CLEAR_GAP) {
    yield `Your raised card was the Old Maid ${holding.old_maid} times in ${all}, so it pays to avoid it.`;
  }
  if (raised(holding) >= FEWEST_CASES && holding.old_maid === 0) {
    yield `None of your ${all} raised cards was the Old Maid, so they are safe to take.`;
  }
  if (Math.min(total(holding), total(otherwise)) >= FEWEST_CASES) {
    const [withIt, without] = [holding, otherwise].map((counts) => raised(counts) / total(counts));
    if (Math.abs(withIt - without) >= CLEAR_GAP) {
      yield `You raise in ${percent(withIt)} of offers with the Old Maid and ${percent(without)} without, which shows when you hold it.`;
    }
  }
  if (!all && total(holding) + total(otherwise) >= FEWEST_CASES) {
    yield "You never raise a card. That gives nothing away, but it tempts nobody.";
  }
}

function neverTakes(takes) {
  const sum = (key) => takes.reduce((all, [, counts]) => all + counts[key], 0);
  if (sum("taken") || sum("raises") < FEWEST_CASES) return [];
  return [`You never take a raised card: you passed over all ${sum("raises")}.`];
}

function takeFindings([name, { raises, taken, by_chance }]) {
  // In large fans chance takes few, so even taking none leaves no clear gap.
  const shuns = by_chance >= FEWEST_CASES / 2 && taken <= by_chance / 4;
  const differs = shuns || Math.abs(taken - by_chance) / raises >= CLEAR_GAP;
  if (raises < FEWEST_CASES || !differs) return [];
  const habit = taken > by_chance ? "go for" : "shy away from";
  return [`You ${habit} ${displayName(name)}’s raised cards: you took ${taken} of ${raises}.`];
}

const total = (counts) => counts.old_maid + counts.plain + counts.nothing;
