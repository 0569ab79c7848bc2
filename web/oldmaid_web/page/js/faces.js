// Drawing and naming one card. The server sends a card as [face, pairing class], or null for a back.

import { svg } from "./dom.js";

export const WIDTH = 100;
export const HEIGHT = 140;

const SUITS = { "♣": "clubs", "♦": "diamonds", "♥": "hearts", "♠": "spades" };
const RANKS = { A: "ace", J: "jack", Q: "queen", K: "king" };
const FULL_NAMES = new Map([["Peter", "Black Peter"]]);
const SUITED = /^(10|[2-9AJQK])([♣♦♥♠])$/;
const GOLDEN_ANGLE = 137.5; // keeps neighbouring classes' hues far apart

// For each rank, the heights of the pips in the two outer columns and in the middle one.
const PIPS = {
  2: [[], [34, 106]],
  3: [[], [34, 70, 106]],
  4: [[34, 106], []],
  5: [[34, 106], [70]],
  6: [[34, 70, 106], []],
  7: [[34, 70, 106], [52]],
  8: [
    [34, 70, 106],
    [52, 88],
  ],
  9: [[28, 56, 84, 112], [70]],
  10: [
    [28, 56, 84, 112],
    [42, 98],
  ],
};

export function cardName([face]) {
  const [, rank, suit] = face.match(SUITED) ?? [];
  return rank ? `${RANKS[rank] ?? rank} of ${SUITS[suit]}` : (FULL_NAMES.get(face) ?? face);
}

export function cardInSentence(card) {
  return SUITED.test(card[0]) || card[0] === "Joker" ? `the ${cardName(card)}` : cardName(card);
}

/** What tells cards apart lies along the left edge, which is all that shows in a fan. */
export function faceArt([face, pairingClass], isOldMaid) {
  const art = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": true });
  const [, rank, suit] = face.match(SUITED) ?? [];
  if (rank) {
    art.classList.add(SUITS[suit]);
    art.append(...suited(rank, SUITS[suit]));
    if (isOldMaid) art.append(svg("g", { class: "maid" }, symbol("star", 14, 62, 18)));
  } else if (face === "Joker") {
    art.classList.add("maid");
    art.append(...joker());
  } else {
    art.classList.add(isOldMaid ? "maid" : "picture");
    art.style.setProperty("--hue", pairingClass * GOLDEN_ANGLE);
    art.append(...picture(face, isOldMaid ? null : pairingClass + 1));
  }
  return art;
}

function suited(rank, suit) {
  const corner = () => [
    text(rank, 14, 26, rank === "10" ? "rank ten" : "rank"),
    symbol(suit, 14, 40, 17),
  ];
  return [...corner(), upsideDown(...corner()), ...middle(rank, suit)];
}

function middle(rank, suit) {
  if (rank === "A") return [symbol(suit, 50, 70, 44)];
  if (rank in PIPS) {
    const [outer, inner] = PIPS[rank];
    const pip = (x, y) =>
      y > 70 ? upsideDown(symbol(suit, x, HEIGHT - y, 16)) : symbol(suit, x, y, 16);
    return [...outer.flatMap((y) => [pip(35, y), pip(65, y)]), ...inner.map((y) => pip(50, y))];
  }
  const half = () => svg("use", { href: `#court-${rank}`, x: 27, y: 18, width: 46, height: 52 });
  const frame = svg("rect", { class: "frame", x: 27, y: 16, width: 46, height: 108, rx: 4 });
  return [frame, half(), upsideDown(half())];
}

function joker() {
  const letters = [..."JOKER"].map((letter, row) => text(letter, 13, 21 + 16 * row, "letter"));
  return [...letters, svg("use", { href: "#jester", x: 24, y: 22, width: 70, height: 96 })];
}

function picture(face, number) {
  const name = cardName([face]);
  const label = text(name, -37, 19, "label");
  label.setAttribute("transform", "rotate(-90)");
  if (name.length > 13) {
    label.setAttribute("textLength", 98);
    label.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
  const [initial] = name.replace(/^(The|Little) /, "");
  return [
    svg("circle", { cx: 15, cy: 18, r: 12 }),
    svg(
      "g",
      { class: "paper" },
      number ? text(`${number}`, 15, 23.5, "number") : symbol("star", 15, 17.5, 17),
    ),
    label,
    svg("path", { class: "arch", d: "M31 131V40a30.5 30.5 0 0 1 61 0v91z" }),
    svg("circle", { class: "medal", cx: 61.5, cy: 62, r: 27 }),
    document.getElementById(`picture-${face}`)
      ? symbol(`picture-${face}`, 61.5, 62, 50)
      : text(initial, 61.5, 73, "initial"),
    symbol(number ? "diamonds" : "star", 61.5, 108, 13),
  ];
}

const text = (words, x, y, kind) => svg("text", { x, y, class: kind }, words);
const upsideDown = (...parts) => svg("g", { transform: "rotate(180 50 70)" }, ...parts);
const symbol = (name, x, y, size) =>
  svg("use", { href: `#${name}`, x: x - size / 2, y: y - size / 2, width: size, height: size });
