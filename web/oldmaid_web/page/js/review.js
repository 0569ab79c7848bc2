// The screen with all hands open: agents playing each other, a finished round, or a replay file.

import * as api from "./api.js";
import { Board } from "./board.js";
import { ignoreAbort } from "./clock.js";
import { byId, download, onClick } from "./dom.js";
import { showHeading } from "./heading.js";
import { go, withNotice } from "./navigation.js";
import { showWaiting } from "./notices.js";
import { perform } from "./perform.js";
import * as store from "./store.js";
import { afterMoveBy } from "./waiting.js";

/** `place` has a replay's text as `file`, or else a `sitting` in which agents fill every seat. */
export async function load(place) {
  const { file, sitting, position } = place;
  if (!sitting) return { place, players: [], news: await api.openReplay(file) };
  const news = await (position === undefined ? api.round(sitting) : api.pausedRound(sitting));
  sitting.check = news.check;
  return { place, players: (await api.lobbyFor(sitting)).players, news };
}

export const remembered = (place) => place;

export async function show({ place, players, news }, signal) {
  const { table, steps } = news;
  const { file, sitting, own, position } = place;
  const on = (id, action) => onClick(id, signal, withNotice(action));
  showHeading(table, sitting, players, signal);
  if (sitting) store.rememberChoices(table, sitting.chosen);
  byId("watch-next").hidden = !sitting;
  byId("back-to-results").hidden = !own;
  on("watch-next", async () =>
    go({ screen: "review", sitting: await api.nextRound(sitting, table, news.memory) }),
  );
  on("back-to-results", () => go({ screen: "play" }));
  on("save-reviewed", async () =>
    download(`${table.deal ?? "replay"}.json`, file ?? (await api.replayFile(sitting))),
  );

  const board = new Board(table, signal);
  const enableAtTheEnd = () => {
    for (const id of ["watch-next", "save-reviewed"]) byId(id).disabled = "thinking" in news;
  };
  const moreSteps = async (playing) => {
    news = await afterMoveBy(board.words.names[news.thinking], sitting, playing);
    sitting.check = news.check;
    enableAtTheEnd();
    return news.steps;
  };
  enableAtTheEnd();
  const playback = new Playback(board, steps, moreSteps, signal);
  if (sitting && position === undefined) playback.play(Infinity);
  else playback.jump(position ?? 0);
  byId(sitting ? "autoplay" : "step-on").focus();

  // A reload, the browser's Forward button and the lobby all lead back to this step.
  const leaveMark = (kept) => {
    kept.set({ ...place, position: playback.position });
    if (!own) store.watched.set(kept.get());
  };
  addEventListener("pagehide", () => leaveMark(store.place), { signal });
  signal.addEventListener("abort", () => leaveMark(store.latestTable));
}

/** It asks for `moreSteps` only when it has none left to play, so a pause stops the agents too. */
class Playback {
  position = -1;
  #playing = null;
  #running = false;

  constructor(board, steps, moreSteps, signal) {
    Object.assign(this, { board, steps, moreSteps, signal });
    const slider = byId("position");
    slider.addEventListener("input", () => this.jump(slider.valueAsNumber), { signal });
    onClick("step-back", signal, () => this.jump(this.position - 1));
    onClick("step-on", signal, () => this.play(1));
    onClick("autoplay", signal, () => this.#toggle());
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  jump(position) {
    this.#playing?.abort();
    this.#playing = null;
    showWaiting("");
    this.#moveTo(Math.max(0, position), false);
    this.board.jumpTo(this.steps.slice(0, this.position + 1));
  }

  /** Acts out up to this many steps. */
  async play(count) {
    if (this.#playing) this.jump(this.position);
    const playing = (this.#playing = new AbortController());
    const signal = AbortSignal.any([this.signal, playing.signal]);
    try {
      for (let left = count; left && !this.#isAtTheEnd(); left--) {
        this.#moveTo(this.position, count > 1);
        while (!this.steps[this.position + 1]) this.steps.push(...(await this.moreSteps(signal)));
        this.#moveTo(this.position + 1, count > 1);
        await perform(this.board, this.steps[this.position], signal);
      }
      this.#playing = null;
      this.#moveTo(this.position, false);
    } catch (error) {
      ignoreAbort(error);
    }
  }

  #isAtTheEnd() {
    return this.steps[this.position]?.kind === "end";
  }

  #toggle() {
    if (this.#running) return this.jump(this.position);
    if (this.#isAtTheEnd()) this.jump(0);
    this.play(Infinity);
  }

  #onKey({ key, target, altKey, metaKey }) {
    if (altKey || metaKey || target.matches("input, dialog *")) return;
    if (key === "ArrowLeft") this.jump(this.position - 1);
    if (key === "ArrowRight") this.play(1);
  }

  #moveTo(position, running) {
    this.position = position;
    this.#running = running;
    byId("position").max = this.steps.length - 1;
    byId("position").value = position;
    byId("position-text").textContent = `${position + 1} / ${this.steps.length}`;
    byId("autoplay").ariaLabel = running ? "Pause" : "Play";
    byId("autoplay")
      .querySelector("use")
      .setAttribute("href", running ? "#icon-pause" : "#icon-play");
  }
}
