// Where each card of a fan lies, within a box that the stylesheet has laid out.

import { HEIGHT, WIDTH } from "./faces.js";

const SHAPE = WIDTH / HEIGHT;
const LIFT = 0.22; // of a card's height, by which a raised card stands up
const SAG = 0.07; // and by which the fan's ends droop
const AIR = 0.08; // and that is left for their tilted corners
const MARGIN = 1.3; // card widths that the last card needs, with its tilt
const WIDEST_ANGLE = 8;

// How much of each card's width shows, at the least and at the most.
const SHOWING = { readable: [0.3, 0.74], packed: [0.1, 0.34] };

/** The fan comes as near to `towards`, across the table, as its box allows. */
export function fan(box, cards, readable, towards) {
  const [least, most] = SHOWING[readable ? "readable" : "packed"];
  const gaps = cards.length - 1;
  const width = Math.min(
    (box.height / (1 + LIFT + SAG + AIR)) * SHAPE,
    box.width / (MARGIN + least * gaps),
  );
  const step = Math.min(most * width, (box.width - MARGIN * width) / Math.max(gaps, 1));
  const height = width / SHAPE;
  const slack = (box.width - MARGIN * width - gaps * step) / 2;
  const middle = clamp(towards, box.x - slack, box.x + slack);
  const bend = Math.min(1, gaps / 6);
  return cards.map((card, index) => {
    const offset = index - gaps / 2;
    const along = gaps && offset / (gaps / 2);
    const drop =
      (LIFT - SAG - AIR) / 2 + SAG * bend * along ** 2 - LIFT * (card.raised || card.paired);
    return {
      x: middle + offset * step,
      y: box.y + drop * height,
      angle: WIDEST_ANGLE * bend * along,
      height,
    };
  });
}

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** An element's centre and size, measured from the corner of the element that holds the cards. */
export function boxOf(element, within) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const origin = within.getBoundingClientRect();
  const x = left - origin.left - within.clientLeft + width / 2;
  const y = top - origin.top - within.clientTop + height / 2;
  return { x, y, width, height };
}
