// The screen with all hands open: agents playing each other, a finished round, or a replay file.

import * as api from "./api.js";
import { Board } from "./board.js";
import { ignoreAbort, pause } from "./clock.js";
import { byId, download, onClick } from "./dom.js";
import { showHeading } from "./heading.js";
import { go, withNotice } from "./navigation.js";
import { perform } from "./perform.js";
import * as store from "./store.js";
import { afterMoveBy } from "./waiting.js";

const LOOK_AGAIN_MS = 100; // for a step that an agent has yet to make

/** `place` has a replay's text as `file`, or else a `sitting` in which agents fill every seat. */
export async function load(place) {
  const { file, sitting } = place;
  if (!sitting) return { place, players: [], news: await api.openReplay(file) };
  const news = await api.round(sitting);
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
  const playback = new Playback(board, steps, signal);
  if (sitting && position === undefined) playback.play(Infinity);
  else playback.jump(position ?? 0);
  byId(sitting ? "autoplay" : "step-on").focus();

  // A reload and the browser's Forward button both lead back to this step.
  const here = () => ({ ...place, position: playback.position });
  addEventListener("pagehide", () => store.place.set(here()), { signal });
  signal.addEventListener("abort", () => store.latestTable.set(here()));

  const afterTheEnd = [byId("watch-next"), byId("save-reviewed")];
  for (const button of afterTheEnd) button.disabled = true;
  while ("thinking" in news) {
    news = await afterMoveBy(board.words.names[news.thinking], sitting, signal);
    sitting.check = news.check;
    playback.add(news.steps);
  }
  for (const button of afterTheEnd) button.disabled = false;
}

class Playback {
  position = -1;
  #playing = null;
  #running = false;

  constructor(board, steps, signal) {
    Object.assign(this, { board, steps, signal });
    const slider = byId("position");
    slider.addEventListener("input", () => this.jump(slider.valueAsNumber), { signal });
    onClick("step-back", signal, () => this.jump(this.position - 1));
    onClick("step-on", signal, () => this.play(1));
    onClick("autoplay", signal, () => this.#toggle());
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  add(steps) {
    this.steps.push(...steps);
    this.#moveTo(this.position, this.#running);
  }

  jump(position) {
    this.#playing?.abort();
    this.#playing = null;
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
        while (!this.steps[this.position + 1]) await pause(LOOK_AGAIN_MS, signal);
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
