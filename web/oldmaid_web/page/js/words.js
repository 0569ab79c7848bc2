// What happens, in sentences.

import { cardInSentence } from "./faces.js";
import { seatName } from "./players.js";

const plural = (count, thing) => (count === 1 ? thing : `${thing}s`);
export const counted = (count, thing) => `${count} ${plural(count, thing)}`;

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${Math.round(100 * share)}%`;
}

/** Percentages that add up to 100: those that lose most by being rounded down are rounded up. */
export function wholePercents(shares) {
  const percents = shares.map((share) => Math.floor(100 * share));
  const lost = (index) => 100 * shares[index] - percents[index];
  const short = 100 - percents.reduce((sum, whole) => sum + whole);
  const order = [...shares.keys()].sort((one, other) => lost(other) - lost(one));
  for (const index of order.slice(0, short)) percents[index] += 1;
  return percents;
}

export const signed = (amount) => amount.toLocaleString("en", { signDisplay: "exceptZero" });

/** What a seat won in a round that is played for counters, a stake or places, and otherwise null. */
export function winnings({ counters, rewards }, { pays }, seat) {
  if (counters) return `${signed(counters[seat])} ${plural(Math.abs(counters[seat]), "counter")}`;
  return pays && rewards ? signed(rewards[seat]) : null;
}

/** What seat 0 has won in a round, by the last of these steps. */
export function wonSoFar(steps, { stake }) {
  const paid = steps.filter(isPayment);
  const times = (role) => paid.filter((step) => step[role] === 0).length;
  return steps.at(-1).rewards?.[0] ?? stake * (times("giver") - times("drawer"));
}

const isPayment = ({ shown }) => shown === "plain";

export function placeName(place, seats) {
  return place === seats ? "Last" : ({ 1: "1st", 2: "2nd", 3: "3rd" }[place] ?? `${place}th`);
}

export class Words {
  constructor(table) {
    this.table = table;
    this.names = table.names.map((_, seat) => seatName(table.names, seat));
  }

  step(step, before) {
    switch (step.kind) {
      case "deal":
        return "The cards are dealt.";
      case "pairs":
        return `${counted(step.discarded.length / 2, "pair")} went out.${this.#out(step, before)}`;
      case "raise":
        return this.#raise(step) + this.#atRandom(step);
      case "draw":
        return this.#draw(step) + this.#atRandom(step) + this.#shown(step) + this.#out(step, before);
      default:
        return this.#end(step);
    }
  }

  turn({ kind, giver, drawer }, raised) {
    if (kind === "raise") return `${this.names[drawer]} is about to draw from you. Raise a card?`;
    return `Your draw. Take a card from ${this.names[giver]}${raised ? ", who has raised one" : ""}.`;
  }

  /** A raise of nothing has no step of its own, so it is told with the draw that follows. */
  #atRandom(step) {
    const moves = { giver: step.kind === "raise" ? "raised" : "raised nothing", drawer: "drew" };
    return (step.at_random ?? [])
      .map((role) => ` ${this.names[step[role]]} ${moves[role]} at random (unreadable answer).`)
      .join("");
  }

  /** For a person who comes back to a round, and has missed what was said. */
  latestPayment(steps) {
    const step = steps.findLast(isPayment);
    if (!step) return "";
    const [payer, paid] = [step.drawer, step.giver].map((seat) => this.#object(seat));
    return `Latest payment: ${payer} paid ${paid} ${this.table.stake}.`;
  }

  #object(seat) {
    return this.table.names[seat] === "you" ? "you" : this.names[seat];
  }

  #raise({ giver, drawer, hands, raised }) {
    const card = hands[giver][raised];
    return `${this.names[giver]} raised ${card ? cardInSentence(card) : "a card"} for ${this.#object(drawer)}.`;
  }

  #draw({ giver, drawer, card, mate, was_raised, discarded }) {
    const unseen = was_raised ? "the raised card" : "a card";
    const what = card
      ? was_raised
        ? `${unseen}, ${cardInSentence(card)},`
        : cardInSentence(card)
      : unseen;
    const drew = `${this.names[drawer]} drew ${what} from ${this.#object(giver)}`;
    if (mate) return `${drew} and made a pair.`;
    return discarded.length ? `${drew}, and everyone discarded.` : `${drew}.`;
  }

  #shown({ shown, giver }) {
    if (!shown) return "";
    if (shown === "old-maid") return " The raised card was the Old Maid.";
    return ` The raised card was plain, so ${this.#object(giver)} won ${this.table.stake}.`;
  }

  #out({ places }, before) {
    return places
      .map((place, seat) => ({ place, seat }))
      .filter(({ place, seat }) => place && place < places.length && !before.places[seat])
      .sort((one, other) => one.place - other.place)
      .map(({ place, seat }) => ` ${this.names[seat]} went out ${placeName(place, places.length)}.`)
      .join("");
  }

  #end({ truncated, draws, places, hands, forfeits }) {
    if (truncated)
      return `The round was cut off after ${counted(draws, "draw")}, with nobody last.`;
    if (forfeits.length) return forfeits.map((seat) => `${this.names[seat]} forfeited.`).join(" ");
    const loser = places.indexOf(places.length);
    return `${this.names[loser]} came last, holding ${cardInSentence(hands[loser][0])}.`;
  }
}
