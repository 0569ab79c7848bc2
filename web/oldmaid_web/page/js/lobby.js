// The screen on which a table is chosen.

import * as api from "./api.js";
import { stillCard } from "./card.js";
import { byId, html, onClick, pressEnded } from "./dom.js";
import { newLabelIn, sittingIn } from "./link.js";
import { go, screenFor, withNotice } from "./navigation.js";
import { notify } from "./notices.js";
import { displayName, LONG_NAME, nameOnOffer, portrait, tagChosen } from "./players.js";
import * as store from "./store.js";

const UP_FRONT = { seats: 3, rules: 2 }; // choices with a button each; the rest are in a list
const HERO = ["A♠", "7♥", "Joker", "Q♦", "K♣"];
const STAKE = 0.1;
const YOU = { name: "you", about: "Or choose an agent here, and watch." };

export async function load() {
  const { table, players } = store.choices.get();
  return { offer: await api.lobby(table), chosen: players };
}

export const remembered = () => ({ screen: "lobby" });

export async function show({ offer, chosen }, signal) {
  const setup = new Setup(offer, chosen);
  const on = (id, type, action) => byId(id).addEventListener(type, withNotice(action), { signal });
  const hero = HERO.map((face) => stillCard([face, 0], null));
  hero.forEach(({ style }, index) => style.setProperty("--turn", index - 2));
  byId("hero-cards").replaceChildren(...hero);
  byId("code").value = "";
  byId("resume").hidden = !store.sitting.get();
  byId("resume").textContent = `Back to your ${store.sitting.get()?.counted ? "results" : "round"}`;
  on("resume", "click", () => go({ screen: "play" }));
  const watched = store.watched.get();
  byId("rewatch").hidden = !watched;
  byId("rewatch").textContent = `Back to the ${watched?.file ? "replay" : "round that you watched"}`;
  on("rewatch", "click", () => go(watched));
  onClick("choose-replay", signal, () => byId("replay-file").click());
  on("replay-file", "change", ({ target }) => openReplay(target, offer.max_replay_bytes));
  on("code", "change", () => setup.followCode());
  on("code", "input", ({ inputType, data }) => {
    setup.forgetLink();
    if (inputType === "insertFromPaste" || data?.includes("deal=")) return setup.followCode();
  });
  on("setup", "submit", (event) => {
    event.preventDefault();
    return setup.start();
  });
}

async function openReplay(input, mostBytes) {
  const [file] = input.files;
  input.value = ""; // so that the same file can be chosen again
  if (file) await go({ screen: "review", file: await textOf(file, mostBytes) });
}

async function textOf(file, mostBytes) {
  if (file.size > mostBytes) {
    throw new api.Refusal(`${file.name} is over the limit of ${mostBytes / 2 ** 20} MB.`);
  }
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new api.Refusal(`${file.name} is not UTF-8 text; save it as UTF-8.`);
  }
}

function radio(name, value, words, state, onchange) {
  const input = html("input", { type: "radio", name, value, id: `${name}-${value}` });
  return html("label", {}, Object.assign(input, state, { onchange }), html("span", {}, words));
}

class Setup {
  #offer;
  #chosen;
  #link = null;
  #asked = Promise.resolve();

  constructor(offer, chosen) {
    this.#offer = offer;
    this.#chosen = chosen;
    this.#render();
  }

  /** A deal code says which game and how many seats. */
  async followCode() {
    const deal = byId("code").value.trim();
    if (newLabelIn(deal)) return location.assign(deal.slice(deal.indexOf("?")));
    const link = sittingIn(deal);
    if (link) return this.#followLink(link);
    if (!deal) return;
    await this.#ask({ deal });
    const learner = this.#seated().find((player) => player.memory);
    if (learner && !this.#link) notify(startsAfresh(learner));
  }

  /** What the agents had learnt goes with a link, and not with a code that is typed over it. */
  forgetLink() {
    this.#link = null;
  }

  async start() {
    await this.followCode();
    await this.#asked;
    const { rules, seats, stake, raising } = this.#offer.table;
    const players = this.#seated().map((player) => (player === YOU ? null : player.name));
    const deal = byId("code").value.trim() || (await api.freshDeal(rules, seats, 0));
    const memory = deal === this.#link?.deal ? this.#link.memory : "";
    await go(screenFor({ deal, stake, raising, players, chosen: this.#chosen, memory, moves: [] }));
  }

  /** A link makes every choice, and leaves only its code in the field. Each can still be changed. */
  async #followLink(link) {
    const { deal, stake, raising, players } = link;
    if (link.memory) await api.checkLink(link);
    await this.#ask({ deal, stake, raising, watch: players[0], vs: players.slice(1) });
    this.#chosen = this.#offer.seated;
    const misfit = this.#offer.players.find(({ fits, name }) => !fits && this.#chosen.includes(name));
    this.#link = misfit ? null : link;
    byId("code").value = deal;
    this.#showChoice();
    if (misfit) throw new api.Refusal(`That link seats ${misfit.name}, which cannot play there.`);
    notify("The table is set as in that link.");
  }

  /** Changes to the table are asked in turn, so that each builds on the one before. */
  #ask(changes) {
    const answered = this.#asked.then(async () => {
      this.#offer = await api.lobby({ ...store.tableOf(this.#offer.table), ...changes });
      await pressEnded();
      this.#showChoice();
    });
    this.#asked = answered.catch(() => {});
    return answered;
  }

  /** Those who were chosen, where they fit. Other seats go to the user's agents, then the usual. */
  #seated() {
    const fit = this.#offer.players.filter(({ fits }) => fits);
    const [guests, usual] = ["guest", "usual"].map((kind) => fit.filter((player) => player[kind]));
    const next = (index) => guests[index] ?? usual[(index - guests.length) % usual.length];
    return Array.from({ length: this.#offer.table.seats }, (_, seat) => {
      return fit.find(({ name }) => name === this.#chosen[seat]) ?? (seat ? next(seat - 1) : YOU);
    });
  }

  /** Only what the person has chosen is remembered, so the rest can follow the next table. */
  #showChoice() {
    store.rememberChoices(this.#offer.table, this.#chosen);
    this.#render();
  }

  #render() {
    const { table, rule_sets, seat_counts } = this.#offer;
    const focused = document.activeElement.id;
    const counts = seat_counts.map((count) => [count, `${count}`]);
    const games = rule_sets.map(({ rules, title }) => [rules, title]);
    byId("seat-counts").replaceChildren(...this.#choices("seats", counts, "More", "More players"));
    byId("rule-sets").replaceChildren(...this.#choices("rules", games, "Other", "Other rule sets"));
    byId("bluffing").replaceChildren(...this.#bluffing(table));
    byId("about-rules").textContent = byId("help-rules").textContent = table.about;
    const seated = this.#seated();
    byId("places").replaceChildren(...seated.map((player, seat) => this.#place(player, seat)));
    byId("start").textContent = seated[0] === YOU ? "Start" : "Watch";
    if (focused) byId(focused)?.focus();
  }

  #choices(key, options, more, moreLabel) {
    const current = this.#offer.table[key];
    const choose = withNotice(({ target: { value } }) => {
      if (byId("code").value) notify("That deal is for another table, so you get a fresh one.");
      byId("code").value = "";
      return this.#ask({ [key]: value });
    });
    const buttons = options
      .slice(0, UP_FRONT[key])
      .map(([value, words]) => radio(key, value, words, { checked: value === current }, choose));
    const rest = options
      .slice(UP_FRONT[key])
      .map(([value, words]) => new Option(words, value, false, value === current));
    const prompt = html("option", { value: "", selected: "", disabled: "" }, more);
    const list = html("select", { id: `more-${key}`, "aria-label": moreLabel }, prompt, ...rest);
    list.value = rest.some((option) => option.value === `${current}`) ? current : "";
    list.classList.toggle("chosen", list.value !== "");
    list.onchange = choose;
    return [...buttons, list];
  }

  #bluffing({ stake, raising, old_maid_class }) {
    const usual = this.#seated().find((player) => player.stake)?.stake ?? STAKE;
    const ways = [
      ["free", "Free", { stake: 0, raising: true }],
      ["stake", "For a stake", { stake: stake || usual, raising: true }],
      ["none", "None", { stake: 0, raising: false }],
    ];
    const current = raising ? (stake ? "stake" : "free") : "none";
    return ways.map(([value, words, options]) => {
      const disabled = value === "stake" && old_maid_class === null;
      const choose = withNotice(() => this.#ask(options));
      return radio("bluffing", value, words, { checked: value === current, disabled }, choose);
    });
  }

  #place(player, seat) {
    const players = [...(seat ? [] : [{ ...YOU, fits: true }]), ...this.#offer.players];
    const { table } = this.#offer;
    const options = players.map((entry) =>
      Object.assign(new Option(nameOnOffer(entry, table), entry.name), { disabled: !entry.fits }),
    );
    const list = html("select", { id: `seat-${seat}`, "aria-label": `Seat ${seat}` }, ...options);
    list.value = player.name;
    list.onchange = () => {
      if (this.#link?.memory)
        notify("With another player, the link’s earlier rounds are forgotten.");
      this.forgetLink();
      this.#chosen[seat] = list.value;
      this.#showChoice();
    };
    const box = html("span", { class: "picker" }, list);
    tagChosen(list);
    const about = aboutPlayer(player, table);
    return html("li", {}, portrait(player.name), box, html("span", { class: "note" }, about));
  }
}

const startsAfresh = ({ name }) =>
  `A code fixes only the cards. ${displayName(name)} learns as a sitting goes on, and starts ` +
  "afresh here. For a later round as it was played, use its game link.";

function aboutPlayer({ name, about, memory, stake = null }, table) {
  const amount = (stake) => (stake ? `a stake of ${stake}` : "no stake");
  const sentences = [name.length > LONG_NAME && `${name}.`, about, memory && "Learns your habits."];
  if (stake !== null && stake !== table.stake) {
    sentences.push(
      `It was trained with ${amount(stake)}, but this table has ${amount(table.stake)}.`,
    );
  }
  return sentences.filter(Boolean).join(" ");
}
