// The dialogs that are at hand on every screen: help, tells and settings.

import { pace } from "./clock.js";
import { byId } from "./dom.js";
import { showStreak } from "./heading.js";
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
    showTells();
    showStreak();
  };
  setUpSettings(byId("preferences"));
}

function setUpSettings(form) {
  const applyPace = () => document.body.style.setProperty("--pace", pace());
  form.elements.pace.value = settings.get().pace;
  form.elements.wait.checked = settings.get().wait;
  form.onchange = () => {
    settings.change({ pace: form.elements.pace.value, wait: form.elements.wait.checked });
    applyPace();
  };
  applyPace();
}
