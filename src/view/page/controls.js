// The control for one parameter, made from its declaration.

import { iconButton, make } from "./elements.js";

const NOTCHES = 1000;
const KEY_STEP = 20;
const NARROW = 10; // A slider spans all of a range up to this wide.
let controls = 0;

const numbersIn = (text) => text.split(",").map(Number);
const mean = (numbers) => numbers.reduce((sum, number) => sum + number) / numbers.length;

// A wide range has no useful end, so the slider runs to four times the value that it was made for,
// and is finest near zero.
function scaleFor({ lowest, highest, kind, aboveLowest }, value) {
  const isNarrow = highest - lowest <= NARROW;
  const top = isNarrow ? highest : Math.min(highest, 4 * (value || 2.5));
  const power = isNarrow ? 1 : 2;
  const bottom = aboveLowest ? lowest + (top - lowest) / NOTCHES : lowest;
  const round = (number) => (kind === "integer" ? Math.round(number) : Number(number.toPrecision(3)));
  return {
    suits: (number) => isNarrow || (number <= top && (number === 0 || number > top / 1000)),
    notchOf: (number) => NOTCHES * (Math.max(number - bottom, 0) / (top - bottom)) ** (1 / power),
    valueAt: (notch) => bottom + (top - bottom) * (notch / NOTCHES) ** power,
    round: (number) => Math.min(Math.max(round(number), lowest), highest),
  };
}

export class Control {
  #scale = null;
  #numbers = [];
  #isTyping = false;
  #isDragged = false;

  // Calls set(text) for a new value, set(text, true) while a slider moves, and set(null) to go back
  // to the default.
  constructor(parameter, set) {
    this.parameter = parameter;
    const { name, kind, help, takes, unit, lowest } = parameter;
    const id = `control-${(controls += 1)}`;
    const listed = { choice: parameter.choices, flag: ["yes", "no"] }[kind];
    const choices = listed && (parameter.default === "auto" ? ["auto", ...listed] : listed);
    this.field = choices
      ? make("select", {}, ...choices.map((choice) => make("option", {}, choice)))
      : make("input", { spellcheck: false, autocomplete: "off", title: `Give ${takes}${unit && `, in ${unit}`}` });
    Object.assign(this.field, { id, className: "value" });
    this.field.oninput = () => (this.#isTyping = !choices);
    this.field.onchange = () => {
      this.#isTyping = false;
      set(this.field.value.trim() || null);
    };
    this.error = make("p", { className: "error", role: "alert" });
    const usual = parameter.default === "auto" ? "the automatic value" : "the default";
    this.element = make(
      "div",
      { className: "control" },
      make("label", { htmlFor: id, title: help }, name),
      this.field,
      iconButton("↺", `Go back to ${usual}`, () => set(null), { className: "reset" }),
      this.error,
    );
    this.element.dataset.name = name;
    if (["number", "integer", "per_band"].includes(kind) && lowest > -1000) this.#addSlider(set);
  }

  show(value, isGiven) {
    this.element.classList.toggle("given", isGiven);
    if (this.#isTyping || this.#isDragged) return;
    this.field.value = value;
    if (!this.slider) return;
    const numbers = numbersIn(value);
    if (!numbers.every(Number.isFinite) && this.#scale) return;
    this.#numbers = numbers.map((number) => number || 0);
    const middle = mean(this.#numbers);
    if (!isGiven || !this.#scale?.suits(middle)) this.#scale = scaleFor(this.parameter, middle);
    this.slider.value = this.#scale.notchOf(middle);
  }

  showError(message) {
    this.error.textContent = message;
    this.element.classList.toggle("wrong", message !== "");
    if (message) this.element.closest("details")?.setAttribute("open", "");
  }

  // The bands' values keep their proportions.
  #addSlider(set) {
    this.slider = make("input", { type: "range", min: 0, max: NOTCHES, ariaLabel: this.parameter.name });
    this.slider.oninput = () => {
      const [value, middle] = [this.#scale.valueAt(this.slider.value), mean(this.#numbers)];
      const numbers = middle > 0 ? this.#numbers.map((number) => (number / middle) * value) : [value];
      this.#isDragged = true;
      this.field.value = numbers.map(this.#scale.round).join(",");
      set(this.field.value, true);
    };
    this.slider.onchange = this.slider.onpointerup = () => {
      if (!this.#isDragged) return;
      set(this.field.value);
      this.#isDragged = false;
    };
    this.slider.onkeydown = (event) => {
      const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!way) return;
      event.preventDefault();
      const isWhole = this.parameter.kind === "integer";
      const next = this.#scale.notchOf(mean(this.#numbers) + way);
      this.slider.value = isWhole ? next : Number(this.slider.value) + way * KEY_STEP;
      this.slider.oninput();
      this.slider.onchange();
    };
    this.field.before(this.slider);
  }
}
