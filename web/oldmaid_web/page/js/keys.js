// A fan is one stop for the Tab key, and the arrow keys move along it.

export function rove(group, signal) {
  const move = (event) => {
    const cards = [...group.querySelectorAll("button:enabled")];
    const at = cards.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || at < 0 || event.altKey || event.metaKey) return;
    event.preventDefault();
    focusCard(cards, cards.at(to % cards.length));
  };
  group.addEventListener("keydown", move, { signal });
}

export function focusCard(cards, chosen) {
  for (const card of cards) card.tabIndex = card === chosen ? 0 : -1;
  // The turn must not pull the focus out of a dialog that the person is using.
  if (!document.activeElement.matches("dialog *")) chosen.focus({ preventScroll: true });
}
