// The screen with all hands open: agents playing each other, a finished round, or a replay file.

import * as api from "./api.js";
import { Board } from "./board.js";
import { ignoreAbort } from "./clock.js";
import { byId, download, onClick } from "./dom.js";
import { showHeading } from "./heading.js";
import { go, withNotice } from "./navigation.js";
import { perform } from "./perform.js";
import * as store from "./store.js";

/** `place` has a replay's text as `file`, or else a `sitting` in which agents fill every seat. */
export async function load(place) {
  const { file, sitting } = place;
  if (!sitting) return { place, players: [], ...(await api.openReplay(file)) };
  const round = await api.round(sitting);
  sitting.check = round.check;
  return { place, players: (await api.lobbyFor(sitting)).players, ...round };
}

export const remembered = (place) => place;

export async function show({ place, players, table, steps, memory }, signal) {
  const { file, sitting, own, position } = place;
  const on = (id, action) => onClick(id, signal, withNotice(action));
  showHeading(table, sitting, players, signal);
  if (sitting) store.rememberChoices(table);
  byId("watch-next").hidden = !sitting;
  byId("back-to-results").hidden = !own;
  on("watch-next", async () =>
    go({ screen: "review", sitting: await api.nextRound(sitting, table, memory) }),
  );
  on("back-to-results", () => go({ screen: "play" }));
  on("save-reviewed", async () =>
    download(`${table.deal ?? "replay"}.json`, file ?? (await api.replayFile(sitting))),
  );

  const playback = new Playback(new Board(table, signal), steps, signal);
  if (sitting && position === undefined) playback.play(steps.length);
  else playback.jump(position ?? 0);
  byId(sitting ? "autoplay" : "step-on").focus();
}

class Playback {
  #position = -1;
  #playing = null;

  constructor(board, steps, signal) {
    Object.assign(this, { board, steps, signal });
    const slider = byId("position");
    slider.max = steps.length - 1;
    slider.addEventListener("input", () => this.jump(slider.valueAsNumber), { signal });
    onClick("step-back", signal, () => this.jump(this.#position - 1));
    onClick("step-on", signal, () => this.play(1));
    onClick("autoplay", signal, () => this.#toggle());
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    addEventListener("pagehide", () => store.place.change({ position: this.#position }), {
      signal,
    });
  }

  jump(position) {
    this.#playing?.abort();
    this.#playing = null;
    this.#moveTo(Math.max(0, position), false);
    this.board.jumpTo(this.steps.slice(0, this.#position + 1));
  }

  /** Acts out up to this many steps. */
  async play(count) {
    if (this.#playing) this.jump(this.#position);
    const playing = (this.#playing = new AbortController());
    const signal = AbortSignal.any([this.signal, playing.signal]);
    try {
      for (const step of this.steps.slice(this.#position + 1, this.#position + 1 + count)) {
        this.#moveTo(this.#position + 1, count > 1);
        await perform(this.board, step, signal);
      }
      this.#playing = null;
      this.#moveTo(this.#position, false);
    } catch (error) {
      ignoreAbort(error);
    }
  }

  #toggle() {
    if (byId("autoplay").ariaLabel === "Pause") return this.jump(this.#position);
    if (this.#position === this.steps.length - 1) this.jump(0);
    this.play(this.steps.length);
  }

  #onKey({ key, target, altKey, metaKey }) {
    if (altKey || metaKey || target.matches("input, dialog *")) return;
    if (key === "ArrowLeft") this.jump(this.#position - 1);
    if (key === "ArrowRight") this.play(1);
  }

  #moveTo(position, running) {
    this.#position = position;
    byId("position").value = position;
    byId("position-text").textContent = `${position + 1} / ${this.steps.length}`;
    byId("autoplay").ariaLabel = running ? "Pause" : "Play";
    byId("autoplay")
      .querySelector("use")
      .setAttribute("href", running ? "#icon-pause" : "#icon-play");
  }
}
