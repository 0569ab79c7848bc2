// How players are shown.

import { html, svg } from "./dom.js";

const SHORT = 8; // letters, which fit the smallest plate

const hasPortrait = (name) =>
  name !== "guest" && document.getElementById(`player-${name}`) !== null;

export function displayName(name) {
  return hasPortrait(name) ? name[0].toUpperCase() + name.slice(1) : name;
}

/** Long names lose the words that they begin with alike, so that their ends may be cut off. */
export function shortNames(names) {
  const wordsOf = (name) => name.split(/(?<=[\s_=,/-])/);
  return names.map((name) => {
    const words = wordsOf(name);
    const alike = names
      .filter((other) => other !== name)
      .map((other) => words.findIndex((word, at) => word !== wordsOf(other)[at]));
    const shared = name.length > SHORT ? Math.max(0, ...alike) : 0;
    return shared ? `…${words.slice(shared).join("")}` : displayName(name);
  });
}

/** Where one player sits twice, each has the number of its seat, as on the command line. */
export function seatNames(names) {
  const twins = (name) => names.indexOf(name) !== names.lastIndexOf(name);
  return shortNames(names).map((short, seat) => short + (twins(names[seat]) ? ` (${seat})` : ""));
}

export function portrait(name) {
  const art = svg("svg", {}, svg("use", { href: `#player-${hasPortrait(name) ? name : "guest"}` }));
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  art.style.color = `hsl(${hue} 45% 55%)`;
  return html("span", { class: "portrait", "aria-hidden": true }, art);
}
