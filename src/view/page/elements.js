// Makes and finds the page's elements. Strings always become text, and never markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Setting the same text again would make the browser lay out the page again.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function iconButton(icon, title, onclick, properties = {}) {
  return make("button", { title, ariaLabel: title, onclick, ...properties }, icon);
}

export function draw(canvas, picture) {
  canvas.getContext("2d").putImageData(picture, 0, 0);
}
