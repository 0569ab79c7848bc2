// The dialogs that are at hand on every screen: help, tells and settings.

import { pace } from "./clock.js";
import { byId } from "./dom.js";
import { showStreak } from "./heading.js";
import { showRecord } from "./results.js";
import { record, settings } from "./store.js";
import { showTells } from "./tells.js";

export function setUpDialogs() {
  byId("open-help").onclick = () => byId("help").showModal();
  byId("open-settings").onclick = () => byId("settings").showModal();
  byId("open-tells").onclick = byId("tell-teaser").onclick = () => {
    showTells();
    byId("tells").showModal();
  };
  byId("forget").onclick = () => {
    if (!confirm("Forget your streak and your tells?")) return;
    record.set(null);
    showKept();
  };
  // Only the setting that was changed is saved, since another tab may have changed the rest.
  byId("preferences").onchange = ({ target: { name, type, checked, value } }) => {
    settings.change({ [name]: type === "checkbox" ? checked : value });
    showKept();
  };
  addEventListener("storage", showKept);
  showKept();
}

/** Everything on the page that shows the record or the settings. */
function showKept() {
  showStreak();
  showRecord();
  showTells();
  const { elements } = byId("preferences");
  elements.pace.value = settings.get().pace;
  elements.wait.checked = settings.get().wait;
  document.body.style.setProperty("--pace", pace());
}
