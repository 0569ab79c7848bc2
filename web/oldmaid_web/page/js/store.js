// What the browser keeps. Each tab has its own round; the record and the settings are shared
// by a participant's tabs.

const VERSION = "oldmaid.1";

class Kept {
  #storage;
  #name;
  #blank;
  #unsaved;

  constructor(storage, name, blank) {
    this.#storage = storage;
    this.#name = name;
    this.#blank = blank;
  }

  /** Whatever outlasts a tab is kept apart for each participant who uses this browser. */
  get #key() {
    const label = this.#storage === "localStorage" && participant.get();
    return `${VERSION}.${this.#name}${label ? `.${label}` : ""}`;
  }

  get() {
    try {
      const stored = this.#unsaved ?? JSON.parse(window[this.#storage].getItem(this.#key));
      return stored ?? structuredClone(this.#blank);
    } catch {
      return structuredClone(this.#blank);
    }
  }

  set(value) {
    try {
      window[this.#storage].setItem(this.#key, JSON.stringify(value));
      this.#unsaved = undefined;
    } catch {
      this.#unsaved = value; // storage is full or forbidden, so this lasts until a reload
    }
  }

  change(changes) {
    this.set({ ...this.get(), ...changes });
  }
}

/** The screen that this tab shows. */
export const place = new Kept("sessionStorage", "place", { screen: "lobby" });

/** The person's latest round: its `deal`, `players`, `memory` and `moves`, and how it went. */
export const sitting = new Kept("sessionStorage", "sitting", null);

/** The label that came in this tab's link, under which a server may keep its rounds. */
export const participant = new Kept("sessionStorage", "participant", "");

/** What the lobby has chosen: the `table`, and the names of the `players`. */
export const choices = new Kept("sessionStorage", "choices", { table: {}, players: [] });

export const tableOf = ({ rules, seats, stake, raising }) => ({ rules, seats, stake, raising });

export function rememberChoices(table, players = table.names) {
  choices.set({ table: tableOf(table), players });
}

/** The latest screen that was not the lobby, to which the browser's Forward button leads. */
export const latestTable = new Kept("sessionStorage", "latest-table", null);

/** The latest round of agents, or replay file, that the person watched, with its step. */
export const watched = new Kept("sessionStorage", "watched", null);

/** The next person at a shared machine must not take over the last one's round or choices. */
export function changeParticipant(label) {
  for (const kept of [place, sitting, choices, latestTable, watched]) kept.set(null);
  participant.set(label);
}

export const settings = new Kept("localStorage", "settings", {
  pace: "normal",
  wait: false,
  coach: "",
});

export const record = new Kept("localStorage", "record", {
  rounds: 0,
  lasts: 0,
  streak: 0,
  best: 0,
  raises: {},
  takes: [],
});
