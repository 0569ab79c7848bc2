// Making elements. Strings only ever become text nodes, so no name or code can become markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS(SVG, tag), attributes, children);
}

/** Null removes an attribute. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

/** Moves only what is out of place, since an element that is moved loses the focus. */
export function putInOrder(parent, children) {
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index]);
  });
}

export function onClick(id, signal, action) {
  byId(id).addEventListener("click", action, { signal });
}

let pressing = Promise.resolve();

addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button, label")) return;
  pressing = new Promise((resolve) => {
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => setTimeout(resolve), { once: true });
    }
  });
});

/** A button that moved while it was being pressed would lose its click, so changes wait for this. */
export const pressEnded = () => pressing;

/** The drawings are put in the page itself, so that cards can be made while the server is away. */
export async function loadArt() {
  const text = await (await fetch("art.svg")).text();
  document.body.append(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function filled(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children.filter(Boolean));
  return element;
}
