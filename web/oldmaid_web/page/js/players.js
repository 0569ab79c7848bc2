// How players are shown.

import { html, svg } from "./dom.js";

const hasPortrait = (name) =>
  name !== "guest" && document.getElementById(`player-${name}`) !== null;

export function displayName(name) {
  return hasPortrait(name) ? name[0].toUpperCase() + name.slice(1) : name;
}

/** Each seat's name, numbered where one player sits twice. */
export function seatNames(names) {
  return names.map((name, seat) => {
    const copy = names.slice(0, seat + 1).filter((other) => other === name).length;
    return displayName(name) + (copy > 1 ? ` ${copy}` : "");
  });
}

export function portrait(name) {
  const art = svg("svg", {}, svg("use", { href: `#player-${hasPortrait(name) ? name : "guest"}` }));
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  art.style.color = `hsl(${hue} 45% 55%)`;
  return html("span", { class: "portrait", "aria-hidden": true }, art);
}
