// The recipe's steps, as a list of cards that can be edited, added, removed and reordered.

import { Control } from "./controls.js";
import { byId, iconButton, make } from "./elements.js";

const OPEN_CONTROLS = 5; // A card with many more folds the rest away.

class Step {
  values = {}; // What halotile has settled on.
  unused = [];

  constructor(operation, given, list) {
    this.operation = operation;
    this.given = { ...given };
    this.controls = operation.parameters.map(
      (parameter) =>
        new Control(parameter, (text, isDragged) => {
          this.#set(parameter, text);
          list.onChange(isDragged);
        }),
    );
    this.up = iconButton("↑", "Move up", () => list.move(this, -1));
    this.down = iconButton("↓", "Move down", () => list.move(this, 1));
    this.remove = iconButton("✕", "Remove", () => list.move(this, null));
    this.open = make("div");
    this.folded = make("div");
    this.more = make("details", {}, make("summary", {}, "More"), this.folded);
    this.error = make("p", { className: "error", role: "alert" });
    this.element = make(
      "li",
      { className: "step" },
      make("div", { className: "step-head" }, make("h3", {}, operation.name), this.up, this.down, this.remove),
      make("p", { className: "hint" }, operation.summary),
      this.error,
      this.open,
      this.more,
    );
    this.element.dataset.operation = operation.name;
  }

  settle({ values, dial }) {
    const unused = this.operation.parameters.filter((parameter) => parameter.default === "auto" && !(parameter.name in values));
    Object.assign(this, { values, dial, unused: unused.map(({ name }) => name) });
  }

  show() {
    const shown = this.controls.filter(({ parameter }) => this.#applies(parameter));
    const isMain = ({ parameter }) => parameter.name === this.dial;
    const ranked = [...shown.filter(isMain), ...shown.filter((control) => !isMain(control))];
    // A value that is still automatic after the survey plays no part.
    const isMinor = ({ parameter }) => parameter.isDetail || this.unused.includes(parameter.name);
    const open = ranked.filter((control) => !isMinor(control)).slice(0, OPEN_CONTROLS);
    const folded = ranked.filter((control) => !open.includes(control));
    for (const [holder, controls] of [[this.open, open], [this.folded, folded]]) {
      const elements = controls.map(({ element }) => element);
      // Putting an element back would end a drag, and take away the focus.
      const isSame = elements.length === holder.children.length && elements.every((one, i) => one === holder.children[i]);
      if (!isSame) holder.replaceChildren(...elements);
    }
    this.more.hidden = folded.length === 0;
    for (const control of shown) {
      control.show(this.#valueOf(control.parameter.name), control.parameter.name in this.given);
    }
  }

  showError(name, message) {
    for (const control of this.controls) control.showError("");
    const control = this.controls.find(({ parameter, element }) => parameter.name === name && element.isConnected);
    control?.showError(message);
    this.error.textContent = control ? "" : message;
  }

  #parameter(name) {
    return this.operation.parameters.find((parameter) => parameter.name === name);
  }

  #valueOf(name) {
    return this.given[name] ?? this.values[name] ?? this.#parameter(name).default;
  }

  #applies({ onlyWith }) {
    return !onlyWith || (this.#applies(this.#parameter(onlyWith.name)) && onlyWith.values.includes(this.#valueOf(onlyWith.name)));
  }

  // Also drops the values that the new one rules out.
  #set(changed, text) {
    delete this.given[changed.name];
    if (text === null || (text === "auto" && changed.default === "auto")) delete this.values[changed.name];
    else this.given[changed.name] = text;
    for (const other of this.operation.parameters) {
      const isExcluded = text !== null && (other.notWith === changed.name || changed.notWith === other.name);
      if (isExcluded || !this.#applies(other)) delete this.given[other.name];
    }
    this.show();
  }
}

export class Steps {
  #steps = [];

  // `onChange` is told whether a slider is still being dragged.
  constructor(operations, first, onChange) {
    this.onChange = onChange;
    const named = (name) => operations.find((operation) => operation.name === name);
    this.#steps = first.map(({ operation, given }) => new Step(named(operation), given, this));
    const add = byId("add");
    add.append(make("option", { value: "" }, "Add a step…"));
    add.append(...operations.map(({ name, summary }) => make("option", { value: name }, `${name}: ${summary}`)));
    // An arrow would choose the first operation, without showing the list.
    add.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      add.showPicker();
    };
    add.onchange = () => {
      this.#steps.push(new Step(named(add.value), named(add.value).first, this));
      add.value = "";
      this.#list();
      onChange(false);
    };
    this.#list();
  }

  get request() {
    return this.#steps.map(({ operation, given }) => ({ operation: operation.name, given }));
  }

  // Removes the step if `by` is null.
  move(step, by) {
    const index = this.#steps.indexOf(step);
    this.#steps.splice(index, 1);
    if (by !== null) this.#steps.splice(index + by, 0, step);
    this.#list();
    this.onChange(false);
  }

  take({ steps, error, step: wrong, name }) {
    byId("recipe-error").textContent = error && wrong === undefined ? error : "";
    for (const [index, step] of this.#steps.entries()) {
      if (steps) step.settle(steps[index]);
      step.show();
      step.showError(name, index === wrong ? error : "");
    }
  }

  #list() {
    byId("steps").replaceChildren(...this.#steps.map(({ element }) => element));
    for (const [index, step] of this.#steps.entries()) {
      step.up.disabled = index === 0;
      step.down.disabled = index === this.#steps.length - 1;
      step.remove.disabled = this.#steps.length === 1;
      step.show();
    }
  }
}
