// A fan is one stop for the Tab key, the arrow keys move along it, and Enter or Space takes a card.

/** Wherever the focus is, the arrows lead to the fan to draw from, or else to the person's own. */
export function rove(hand, signal) {
  const move = (event) => {
    if (event.target.matches("dialog *")) return;
    const card = event.target.closest(".card") ?? document.querySelector("[data-role=draw]");
    const cards = [...(card?.parentNode ?? hand).querySelectorAll("[role=button]")];
    const at = cards.indexOf(event.target);
    if (at >= 0 && ["Enter", " "].includes(event.key)) {
      event.preventDefault();
      if (!event.repeat) event.target.click();
    }
    const to = { ArrowLeft: Math.max(at, 0) - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || !cards.length || event.altKey || event.metaKey) return;
    event.preventDefault();
    const chosen = cards.at(to % cards.length);
    for (const card of cards) card.tabIndex = card === chosen ? 0 : -1;
    chosen.focus({ preventScroll: true });
  };
  document.addEventListener("keydown", move, { signal });
}

/** The focus rests on the fan and on no card, so a key that was meant for something else is lost. */
export function focusFan(group) {
  // It stays in a dialog that the person is using, and on a card that they have picked.
  const { activeElement } = document;
  if (!activeElement.matches("dialog *") && !group.contains(activeElement)) {
    group.focus({ preventScroll: true });
  }
}
