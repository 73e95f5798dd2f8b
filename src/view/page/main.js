// Joins the page's parts: the steps, the stage, the display's settings and the keys.

import { ask, latestOnly } from "./ask.js";
import { byId, draw, make, setText } from "./elements.js";
import { Stage } from "./stage.js";
import { Steps } from "./steps.js";

const image = await ask("image", {});
const look = { bands: image.bands, stretch: image.stretch, gain: Number(byId("gain").value) };
const askRecipe = latestOnly("recipe");
const askPixel = latestOnly("pixel");
const shown = {};
let recipe = null; // The last one that was good.
let isMeasuring = true;
let changes = 0;
let drags = 0;
let quickAnswer = null;

function showBusy() {
  const state = isMeasuring ? "Measuring…" : stage.queue.isBusy ? "Drawing…" : "";
  setText(byId("busy"), state);
}

function showRecipe() {
  byId("command").textContent = recipe.command;
  byId("warnings").replaceChildren(...recipe.warnings.map((warning) => make("li", {}, warning)));
  const [canvas, caption] = byId("psf").children;
  byId("psf").hidden = !recipe.psf;
  if (recipe.psf) {
    draw(Object.assign(canvas, { width: recipe.picture.width, height: recipe.picture.height }), recipe.picture);
    caption.textContent = `The blur that is undone: a PSF of ${recipe.psf.join(" × ")} pixels`;
  }
  stage.showRecipe(recipe);
  byId("pointer").replaceChildren();
}

// While a slider moves, the other values stay as they are, which needs no survey. The survey
// follows when it is let go, and the tiles are redrawn only if it changes something.
async function apply(isDragged) {
  const change = (changes += 1);
  if (isDragged) drags += 1;
  const drag = drags;
  isMeasuring = true;
  showBusy();
  // Cancelling a slider's earlier question would leave the picture still while it moves.
  for (let awaited = null; awaited !== quickAnswer; ) await (awaited = quickAnswer);
  if (isDragged ? drag !== drags : change !== changes) return;
  const asked = askRecipe({ steps: steps.request, like: isDragged ? recipe?.id : undefined });
  if (isDragged && recipe) quickAnswer = asked;
  const answer = await asked;
  if (!answer) return;
  if (!answer.error) {
    recipe = answer;
    showRecipe();
  }
  if (change !== changes) return;
  isMeasuring = false;
  steps.take(answer);
  if (!answer.error) sessionStorage.setItem(location.pathname, JSON.stringify(steps.request));
  showBusy();
}

async function point(x, y) {
  const isInside = x >= 0 && y >= 0 && x < image.width && y < image.height;
  if (!isInside) return;
  const pixel = await askPixel({ x, y, bands: look.bands, recipe: recipe?.id });
  if (!pixel || pixel.error) return;
  const spell = (digits) => (value) => (value === null ? "invalid" : Number(value.toPrecision(digits)));
  const digits = image.type === "float32" ? 7 : 12;
  const facts = {
    Column: pixel.column,
    Row: pixel.row,
    Map: pixel.place?.map(spell(10)).join(", "),
    Before: pixel.before.map(spell(digits)).join(", "),
    After: pixel.after?.map(spell(digits)).join(", "),
  };
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  byId("pointer").replaceChildren(...known.map(([name, value]) => make("span", {}, `${name} `, make("b", {}, value))));
}

function showStretch(kind, words) {
  shown[kind] = words;
  const sentences = [shown.input && `Values are shown ${shown.input}.`, shown.result && `The result is shown ${shown.result}.`];
  setText(byId("shown"), sentences.filter(Boolean).join(" "));
}

// The whole image's tile is asked for first, so that a bad setting leaves the picture as it is.
async function changeLook(change) {
  const tile = { layer: "before", level: image.topLevel, column: 0, row: 0 };
  const { error } = await ask("tile", { ...look, ...change, ...tile });
  byId("stretch-error").textContent = error ?? "";
  if (error) return;
  Object.assign(look, change);
  stage.refresh();
}

function addBandChoices() {
  byId("bands-row").hidden = image.bandsAreFixed || image.bandNames.length === 1;
  const selects = ["Red, or grey", "Green", "Blue"].map((colour, index) => {
    const options = image.bandNames.map((name, band) => make("option", { value: band }, name));
    if (index > 0) options.push(make("option", { value: "" }, "none"));
    const select = make("select", { title: colour, ariaLabel: colour }, ...options);
    select.value = look.bands[index] ?? "";
    select.onchange = () => {
      const isGrey = index > 0 ? select.value === "" : selects[1].value === "";
      for (const other of selects.slice(1)) other.value = isGrey ? "" : other.value || selects[0].value;
      changeLook({ bands: selects.slice(0, isGrey ? 1 : 3).map(({ value }) => Number(value)) });
    };
    return select;
  });
  byId("bands").append(...selects);
}

function addButtonsAndKeys() {
  const modes = [...byId("modes").children];
  for (const button of modes) {
    const { mode } = button.dataset;
    button.onclick = () => (mode === "flip" && button.ariaPressed === "true" ? stage.flip() : stage.setMode(mode));
  }
  byId("zoom-in").onclick = () => stage.map.zoomIn();
  byId("zoom-out").onclick = () => stage.map.zoomOut();
  byId("fit").onclick = () => stage.fit();
  byId("actual").onclick = () => stage.map.setZoom(0);
  byId("stretch").value = look.stretch;
  byId("stretch").onchange = ({ target }) => changeLook({ stretch: target.value.trim() || "auto" });
  byId("gain").onchange = ({ target }) => changeLook({ gain: Number(target.value) });
  byId("copy").onclick = async ({ target }) => {
    await navigator.clipboard.writeText(byId("command").textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  };
  document.onkeydown = ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey || target.matches("input:not([type=range]), select")) return;
    if (key.toLowerCase() === "f") stage.flip();
    else [byId("actual"), ...modes][key]?.click?.();
    // A map that has the focus zooms by itself.
    const zoom = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" }[key];
    if (zoom && !target.matches(".map")) byId(zoom).click();
  };
}

const bandCount = image.bandNames.length;
const facts = [`${image.width} × ${image.height}`, `${bandCount} band${bandCount > 1 ? "s" : ""} of ${image.type}`, image.crs];
document.title = `${image.name} – halotile view`;
byId("name").textContent = image.name;
byId("facts").textContent = facts.filter(Boolean).join(" · ");
const stage = new Stage(image, { look: () => look, onShown: showStretch, onBusy: showBusy, onPoint: point });
const steps = new Steps(image.operations, JSON.parse(sessionStorage.getItem(location.pathname)) ?? image.steps, apply);
addBandChoices();
addButtonsAndKeys();
apply(false);
