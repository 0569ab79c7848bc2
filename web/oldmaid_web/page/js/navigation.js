// Going from screen to screen.
//
// A screen is a module. `load` asks the server for what it needs, `show` runs it until its signal
// aborts, and `remembered` is what brings it back after a reload.

import { Refusal } from "./api.js";
import { ignoreAbort } from "./clock.js";
import { byId } from "./dom.js";
import { showStreak } from "./heading.js";
import { notify, showWaiting } from "./notices.js";
import * as store from "./store.js";
import { withSign } from "./waiting.js";

export const screens = {};

let showing = new AbortController();
let latest;

export const screenFor = (sitting) => ({
  screen: sitting.players[0] === null ? "play" : "review",
  sitting,
});

/** The screen on show stays until the next has loaded, so a refusal loses nothing. */
export async function go(place) {
  const screen = screens[place.screen];
  latest = place;
  const loaded = await screen.load(place);
  if (latest !== place) return;
  showing.abort();
  showing = new AbortController();
  showWaiting("");
  store.place.set(screen.remembered(place));
  noteInHistory(place.screen !== "lobby");
  if (place.screen !== "play") showStreak(); // at the table it waits for the results card
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.body.dataset.screen = place.screen;
  byId("lobby").hidden = place.screen !== "lobby";
  byId("study").hidden = place.screen !== "study";
  byId("table").hidden = ["lobby", "study"].includes(place.screen);
  scrollTo(0, 0);
  screen.show(loaded, showing.signal).catch(ignoreAbort);
}

/** The tab's history has two entries, the lobby and then the table. */
function noteInHistory(atTable) {
  if (atTable) store.latestTable.set(store.place.get());
  if (atTable && !history.state?.atTable) history.pushState({ atTable }, "");
  if (!atTable && history.state?.atTable) history.back();
}

/** Goes where the browser's Back or Forward button has led. */
export function followHistory() {
  const wanted = (history.state?.atTable && store.latestTable.get()) || { screen: "lobby" };
  return wanted.screen === latest?.screen ? null : go(wanted);
}

/** The action, made to show the server's refusal. It says whether it went through. */
export function withNotice(action) {
  return async (...given) => {
    try {
      await withSign(action(...given));
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      notify(error.message, "bad");
      return false;
    }
  };
}
