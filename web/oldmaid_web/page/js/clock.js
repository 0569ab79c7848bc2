// The pauses between things that happen on the table.

import { settings } from "./store.js";

const PACES = { slow: 1.6, normal: 1, fast: 0.45 };
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export const pace = () => PACES[settings.get().pace];

/** Rejects when the signal aborts, which is how leaving a screen stops all that it was doing. */
export function pause(ms, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stop = () => reject(signal.reason);
    signal.addEventListener("abort", stop, { once: true });
    setTimeout(() => {
      signal.removeEventListener("abort", stop);
      resolve();
    }, ms * pace());
  });
}

export function ignoreAbort(error) {
  if (error.name !== "AbortError") throw error;
}

export function animate(element, keyframes, ms) {
  if (!reducedMotion.matches)
    element.animate(keyframes, { duration: ms * pace(), easing: "ease-out" });
}
