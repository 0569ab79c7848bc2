// Acting out one step on the board, with the pauses that let a person follow it.

import { pause } from "./clock.js";

const DEAL_MS = 900;
const DISCARD_MS = 500;

export async function perform(board, step, signal) {
  const sentence = board.words.step(step, board.step);
  await ACTS[step.kind](
    board,
    step,
    () => board.say(sentence),
    (ms) => pause(ms, signal),
  );
}

const ACTS = {
  async deal(board, step, say, wait) {
    say();
    const most = Math.max(...step.hands.map((hand) => hand.length));
    const backs = step.hands.map((hand) => hand.map(() => null));
    board.show({ ...step, hands: backs, discarded: [] }, (card) => {
      const seat = board.seats.findIndex(({ cards }) => cards.includes(card));
      const turn = (seat - board.table.first + step.hands.length) % step.hands.length;
      const lap = board.seats[seat]?.cards.indexOf(card) ?? 0;
      return (DEAL_MS * (lap + turn / step.hands.length)) / most;
    });
    await wait(DEAL_MS + 450);
    board.show(step);
    await wait(600);
  },

  async pairs(board, step, say, wait) {
    board.seats.forEach(({ cards }, seat) => {
      const kept = new Set(step.hands[seat].map((value) => value?.[0]));
      for (const card of cards) card.paired = card.face !== null && !kept.delete(card.face);
    });
    board.arrange();
    await wait(800);
    say();
    board.show(step, () => Math.random() * DISCARD_MS);
    await wait(DISCARD_MS + 700);
  },

  async raise(board, step, say, wait) {
    const giver = board.seats[step.giver];
    board.point(step.drawer);
    if (giver.cards[step.raised].raised) return; // the person has pushed it up already
    giver.raise(step.raised);
    board.arrange();
    say();
    await wait(800 + timeToRead(step));
  },

  async draw(board, step, say, wait) {
    const [giver, drawer] = [board.seats[step.giver], board.seats[step.drawer]];
    const hidden = drawer.isHidden;
    board.point(step.drawer);
    if (hidden) await wait(350);

    const [card] = giver.cards.splice(step.position, 1);
    giver.raise(null);
    card.raised = false;
    card.arriving = true;
    card.setRole(null);
    card.show(hidden && !step.mate ? null : step.card);
    drawer.cards.splice(landing(drawer, step), 0, card);
    if (step.mate) {
      const mate = drawer.cards[drawer.cards.indexOf(card) - 1];
      mate.show(step.mate);
      card.paired = mate.paired = true;
      mate.raised = false;
    }
    board.arrange();
    say();
    await wait((step.mate ? 950 : 600) + timeToRead(step));

    if (hidden) drawer.shuffle();
    board.show(step);
    await wait(step.mate ? 600 : 350);
  },

  async end(board, step, say, wait) {
    board.point(null);
    board.show(step);
    say();
    await wait(1100);
  },
};

/** For the sentences that not every step has. */
const timeToRead = ({ shown, at_random = [] }) => 900 * (at_random.length + Boolean(shown));

/** Where the drawn card goes: beside its mate, or where the step has it, or else at the end. */
function landing({ cards }, { card, mate, hands, drawer }) {
  const index = mate
    ? cards.findIndex(({ face }) => face === mate[0]) + 1 || -1
    : hands[drawer].findIndex((value) => value && value[0] === card?.[0]);
  return index < 0 ? cards.length : index;
}
