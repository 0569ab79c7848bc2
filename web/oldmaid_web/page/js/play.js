// The screen on which the person plays a round.

import * as api from "./api.js";
import { Board } from "./board.js";
import { ignoreAbort } from "./clock.js";
import { Coach } from "./coach.js";
import { byId, onClick } from "./dom.js";
import { Hand } from "./hand.js";
import { showHeading } from "./heading.js";
import { isKeeping, notify, showKeeping } from "./notices.js";
import { perform } from "./perform.js";
import { addRound } from "./record.js";
import { offerResults } from "./results.js";
import * as store from "./store.js";
import { drawTurn, raiseTurn } from "./turns.js";
import { afterMoveBy, withSign } from "./waiting.js";
import { wonSoFar } from "./words.js";

/** In milliseconds, on a clock that a reload does not start again. */
const now = () => performance.timeOrigin + performance.now();

/** A new round is given as `sitting`. Without it, the tab's own round goes on. */
export async function load({ sitting = store.sitting.get() }) {
  const news = await api.round(sitting);
  // A study has no coach.
  const { players = [], coaches = [] } = sitting.round ? {} : await api.lobbyFor(sitting);
  const opponents = sitting.players.slice(1);
  const knowsAll = ({ against }) => opponents.every((name) => against.includes(name));
  return { sitting, news, players, coaches: [...players, ...coaches.filter(knowsAll)] };
}

export const remembered = () => ({ screen: "play" });

export function show(loaded, signal) {
  return new Play(loaded, signal).run(loaded.news);
}

class Play {
  #skipped = new AbortController();
  #missed = ""; // what a person who has come back to the round must be told again

  constructor({ sitting, news: { table }, players, coaches }, signal) {
    this.sitting = sitting;
    this.signal = signal;
    this.share = showHeading(table, sitting, players, signal);
    store.rememberChoices(table, sitting.chosen);
    this.board = new Board(table, signal);
    this.board.coversAside = true;
    this.hand = new Hand(this.board, signal);
    this.coach = new Coach(this.board, sitting, coaches, signal);
    this.hand.onRaise = () => this.#save({ raised: this.hand.raisedFace });
    this.coach.onAdvise = (name, turn) => this.#saveForTurn("coaches", turn, name);
    this.story = [];
    for (const id of ["ready", "skip", "open-results"]) byId(id).hidden = true;
    onClick("skip", signal, () => {
      this.#skipped.abort();
      byId("skip").hidden = true;
    });
  }

  async run(news) {
    const { begun, raised } = this.sitting;
    this.#save({ begun: true });
    this.#note(news);
    if (begun) {
      this.story = news.steps;
      this.#jumpToTheLatest();
      const isOver = this.story.at(-1).kind === "end";
      this.#missed = isOver ? "" : this.board.words.latestPayment(this.story);
      if (this.#missed) this.board.say(this.#missed);
      this.hand.locked = "thinking" in news;
      if (raised && !isOver) this.hand.raise(raised);
    } else {
      await this.#perform(news.steps);
    }
    while (news.turn || "thinking" in news) {
      news = await (news.turn
        ? this.#takeTurn(news.turn)
        : afterMoveBy(this.board.words.names[news.thinking], this.sitting, this.signal));
      this.#note(news);
      await this.#perform(news.steps);
    }
    await offerResults(this.board, this.sitting, news.memory, this.share, this.signal);
  }

  /** If the server refuses the move, the turn is offered again. */
  async #takeTurn(turn, refused = false) {
    const isNew = this.sitting.turn?.number !== turn.number;
    if (isNew) this.#save({ turn: { number: turn.number, offered: now() } });
    const action = await this.#choose(turn, refused);
    const { offered } = this.sitting.turn;
    const taken = Math.max(0, Math.round(now() - offered)); // even if the clock jumps
    this.#saveForTurn("seconds", turn, offered && taken / 1000);
    const before = { ...this.sitting };
    const raised = turn.kind === "raise" ? null : this.sitting.raised;
    this.#save({ moves: [...before.moves, action], check: null, raised });
    try {
      const news = await withSign(api.move(before, turn.number, action));
      this.signal.throwIfAborted();
      return news;
    } catch (error) {
      if (!(error instanceof api.Refusal)) throw error;
      this.signal.throwIfAborted();
      notify(error.message, "bad");
      this.#save(before);
      return this.#takeTurn(turn, true);
    }
  }

  async #choose(turn, refused) {
    const { board, hand, coach, signal } = this;
    board.point(turn.drawer);
    const raised = board.seats[turn.giver].cards.some((card) => card.raised);
    board.say(`${this.#missed} ${board.words.turn(turn, raised)}`.trim());
    hand.locked = false;
    coach.advise(turn);
    const action = await (turn.kind === "draw"
      ? drawTurn(board, turn, signal)
      : raiseTurn(board, hand, turn, () => refused || coach.isOn || isKeeping(), signal));
    hand.locked = turn.kind === "raise";
    coach.advise(null);
    return action;
  }

  /** Once the person is out, they may skip the rest. */
  async #perform(steps) {
    const signal = AbortSignal.any([this.signal, this.#skipped.signal]);
    const told = [...this.story];
    this.story = this.story.concat(steps);
    this.#missed = "";
    try {
      for (const step of steps) {
        told.push(step);
        this.#showTotal(told);
        await perform(this.board, step, signal);
        if (step.kind === "draw") this.hand.locked = false;
        byId("skip").hidden = !step.places[0] || step.kind === "end";
      }
    } catch (error) {
      ignoreAbort(error);
      this.signal.throwIfAborted();
      this.#jumpToTheLatest();
    }
  }

  #jumpToTheLatest() {
    this.board.jumpTo(this.story);
    this.#showTotal(this.story);
  }

  /** `carried` is the total of the sitting's earlier rounds. */
  #showTotal(steps) {
    const { table, seats } = this.board;
    if (!table.pays) return;
    this.#save({ total: (this.sitting.carried ?? 0) + wonSoFar(steps, table) });
    seats[0].showTotal(this.sitting.total);
  }

  /** A round goes into the record as soon as it is over, and once only, despite reloads. */
  #note({ check, steps, tells, kept }) {
    this.#save({ check });
    if (kept === false && isKeeping()) {
      showKeeping(false);
      notify("The server has no room for more rounds, so this one is not recorded.", "bad");
    }
    if (!tells || this.sitting.counted) return;
    this.#save({ counted: true, repeated: !addRound(steps.at(-1), tells, this.board.table) });
  }

  /** Adds to a list that has an entry for each of the person's moves. */
  #saveForTurn(key, { number }, value) {
    const earlier = Array.from({ length: number }, (_, move) => this.sitting[key]?.[move] ?? null);
    this.#save({ [key]: [...earlier, value] });
  }

  #save(changes) {
    store.sitting.set(Object.assign(this.sitting, changes));
  }
}
