// A fan is one stop for the Tab key, and the arrow keys move along it.

export function rove(group, signal) {
  const move = (event) => {
    const cards = [...group.querySelectorAll("button:enabled")];
    const at = cards.indexOf(event.target);
    const to = { ArrowLeft: Math.max(at, 0) - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || !cards.length || event.altKey || event.metaKey) return;
    event.preventDefault();
    const chosen = cards.at(to % cards.length);
    for (const card of cards) card.tabIndex = card === chosen ? 0 : -1;
    chosen.focus({ preventScroll: true });
  };
  group.addEventListener("keydown", move, { signal });
}

/** The focus rests on the fan and on no card, so a key that was meant for something else is lost. */
export function focusFan(group) {
  // It stays in a dialog that the person is using, and on a card that they have picked.
  const { activeElement } = document;
  if (!activeElement.matches("dialog *") && !group.contains(activeElement)) {
    group.focus({ preventScroll: true });
  }
}
