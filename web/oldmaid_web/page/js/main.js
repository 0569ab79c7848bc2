// Starts the page: from a game link, or where this tab left off, or else in the lobby.
// A study has a way of its own.

import { setUpDialogs } from "./dialogs.js";
import { byId, loadArt } from "./dom.js";
import { sittingIn, takeLink } from "./link.js";
import * as lobby from "./lobby.js";
import { followHistory, go, screenFor, screens, withNotice } from "./navigation.js";
import * as play from "./play.js";
import * as review from "./review.js";
import * as store from "./store.js";
import * as study from "./study.js";

const link = takeLink();
const followLink = withNotice(() => {
  const sitting = sittingIn(link);
  return go(sitting ? screenFor(sitting) : store.place.get());
});
const carryOn = withNotice(() => go(store.place.get()));
const toLobby = withNotice(() => go({ screen: "lobby" }));

Object.assign(screens, { lobby, play, review, study });
await loadArt();
setUpDialogs();
byId("leave").onclick = byId("stop-waiting").onclick = toLobby;
if (!(await study.join(link))) {
  addEventListener("popstate", withNotice(followHistory));
  for (const start of [followLink, carryOn, toLobby]) {
    if (await start()) break;
  }
}
