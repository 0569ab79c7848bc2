// How players are shown.

import { html, svg } from "./dom.js";

export const LONG_NAME = 32; // letters, past which a name crowds a sentence or a list
const LONG_PART = /^(.{12}).{2,}(.{5})$/su;
const PIECES = /[^\p{L}\d]?(\p{L}{1,8}|\d[\d.]{0,7})|./gsu;

const hasPortrait = (name) =>
  name !== "guest" && document.getElementById(`player-${name}`) !== null;

export function displayName(name) {
  return hasPortrait(name) ? name[0].toUpperCase() + name.slice(1) : name;
}

/** A player's name in a list from which one is chosen for this table. */
export function nameOnOffer({ name, fits, stake }, table) {
  if (!fits) return `${displayName(name)} (doesn’t play this table)`;
  return displayName(name) + (stake && !table.stake ? " (trained for a stake)" : "");
}

/** The whole name, from which the stylesheet cuts what it must, but never a telling part. */
export function nameTag(names, seat) {
  const spans = partsOf(names, seat).map(({ text, telling }) =>
    html("span", { class: telling ? "telling" : null }, text),
  );
  return html("b", { class: "name", title: names[seat] }, ...spans);
}

/** A browser cuts off the end of a list's chosen name. If that may be telling, a tag covers it. */
export function tagChosen(list) {
  const names = [...list.options].map(({ text }) => text);
  const tag = nameTag(names, list.selectedIndex);
  tag.setAttribute("aria-hidden", true);
  list.nextElementSibling?.remove();
  if (tag.querySelector(".telling")) list.after(tag);
}

/** The name for a sentence. */
export function seatName(names, seat) {
  const cut = (text) => (names[seat].length > LONG_NAME ? text.replace(LONG_PART, "$1…$2") : text);
  return partsOf(names, seat).reduce((name, { text }) => name + cut(text), "");
}

/** A part is telling where the name first differs from another that begins like it. Where one
    player sits twice, each also has the number of its seat, as on the command line. */
function partsOf(names, seat) {
  const all = names.map((name) => displayName(name).match(PIECES) ?? []);
  const others = all.filter((_, other) => other !== seat);
  const forks = others.map((other) => all[seat].findIndex((piece, at) => piece !== other[at]));
  const parts = [];
  all[seat].forEach((text, at) => {
    const telling = at > 0 && forks.includes(at);
    if (at === 0 || telling || parts.at(-1).telling) parts.push({ text, telling });
    else parts.at(-1).text += text;
  });
  const hasTwin = others.some((other) => other.join("") === all[seat].join(""));
  return hasTwin ? [...parts, { text: ` (${seat})`, telling: true }] : parts;
}

export function portrait(name) {
  const art = svg("svg", {}, svg("use", { href: `#player-${hasPortrait(name) ? name : "guest"}` }));
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  art.style.color = `hsl(${hue} 45% 55%)`;
  return html("span", { class: "portrait", "aria-hidden": true }, art);
}
