// A card on the table. It is one element for its whole life, so it glides wherever it goes.

import { animate } from "./clock.js";
import { html, setAttributes } from "./dom.js";
import { cardName, faceArt, HEIGHT, WIDTH } from "./faces.js";

export class Card {
  element = html("span", { class: "card" });
  value = null;
  raised = false;
  /** It is about to be discarded. */
  paired = false;
  /** It is still on its way from the fan that it was drawn from. */
  arriving = false;
  /** Where it lies, or is going. */
  place = null;
  #paper = html("span", { class: "back" });
  #oldMaidClass;

  constructor(value, oldMaidClass) {
    this.#oldMaidClass = oldMaidClass;
    this.element.append(this.#paper);
    if (value) this.#paint(value);
    this.setRole(null);
  }

  get face() {
    return this.value?.[0] ?? null;
  }

  /** Turns it over, if it does not show this already. */
  show(value) {
    if (this.face === (value?.[0] ?? null)) return;
    this.#paint(value);
    this.setRole(null);
    animate(this.#paper, { transform: ["scaleX(0)", "none"] }, 280);
  }

  /** `role` is "raise" for a card of the person's, "draw" for one on offer, or null. */
  setRole(role, label = this.#label()) {
    setAttributes(this.element, {
      role: role ? "button" : "img",
      tabindex: role ? -1 : null,
      "data-role": role,
      "aria-label": label,
      "aria-hidden": role || this.value ? null : true,
      "aria-pressed": role === "raise" ? this.raised : null,
    });
  }

  moveTo({ x, y, height, angle = 0 }, delayMs = 0) {
    const { style } = this.element;
    const scale = height / HEIGHT;
    this.place = { x, y, height };
    style.transitionDelay = `calc(${delayMs}ms * var(--pace))`;
    style.transform = `translate(${x - WIDTH / 2}px, ${y - HEIGHT / 2}px) rotate(${angle}deg) scale(${scale})`;
    style.setProperty("--scale", scale);
    this.element.classList.toggle("raised", this.raised);
    this.element.classList.toggle("paired", this.paired);
  }

  #label() {
    if (!this.value) return null;
    return cardName(this.value) + (this.value[1] === this.#oldMaidClass ? ", the Old Maid" : "");
  }

  #paint(value) {
    this.value = value;
    this.#paper.className = value ? "front" : "back";
    this.#paper.replaceChildren(value ? faceArt(value, value[1] === this.#oldMaidClass) : "");
  }
}

/** A card that sits in running text or a list, where the stylesheet sizes it. */
export function stillCard(value, oldMaidClass) {
  const paper = html("span", { class: "front" }, faceArt(value, value[1] === oldMaidClass));
  return html("span", { class: "still", role: "img", "aria-label": cardName(value) }, paper);
}
