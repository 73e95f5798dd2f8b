// The picture: its panning and zooming, and the ways to compare before and after.
// A latitude is a row of the upright image and a longitude is a column. Zoom 0 is 100%.

import { byId, setText } from "./elements.js";
import { TileQueue, Tiles } from "./tiles.js";

// On a scaled display too, each pixel covers a whole number of the screen's.
const SCALE = Math.max(Math.round(devicePixelRatio), 1) / devicePixelRatio;
const PIXELS = L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(SCALE, 0, SCALE, 0) });
const CLOSEST = 5;
const FAR = 1e6; // Beyond any screen.

// A centre is rounded to the screen's pixels, so the corners are matched too.
function align(follower, leader) {
  follower.setView(leader.getCenter(), leader.getZoom(), { animate: false });
  follower.panBy(leader.getPixelBounds().min.subtract(follower.getPixelBounds().min), { animate: false });
}

export class Stage {
  #mode = "split";
  #divide = 0.5;
  #showsBefore = false;
  #recipe = null;
  #isFollowing = false;

  // `look` returns the bands, the stretch and the gain. `onShown` gets words for the stretch.
  constructor(image, { look, onShown, onBusy, onPoint }) {
    this.image = image;
    this.bounds = L.latLngBounds([0, 0], [image.height, image.width]);
    this.queue = new TileQueue(onBusy);
    this.map = this.#makeMap("map", onPoint);
    this.twin = this.#makeMap("twin", onPoint);
    const layer = (pane, kind, name, options) =>
      new Tiles({
        pane, kind, image, queue: this.queue, tileSize: SCALE * image.tileSide, maxZoom: CLOSEST,
        minNativeZoom: -image.topLevel, maxNativeZoom: 0, ...options,
        describe: () => ({ ...look(), layer: name(), recipe: this.#recipe?.id, onScreen: this.#onScreen() }),
        onAnswer: ({ shown }) => {
          onShown(kind, shown);
          this.#explain();
        },
      });
    const whole = { maxNativeZoom: -image.topLevel };
    this.backdrops = [this.map, this.twin].map(() => layer("backdrop", "input", () => "before", whole));
    this.before = layer("before", "input", () => "before");
    this.after = layer("after", "result", () => (this.#mode === "removed" ? "removed" : "after"), {
      minZoom: -image.lastResultLevel,
    });

    byId("twin").hidden = true;
    this.fit(0);
    this.twin.setView(this.map.getCenter(), this.map.getZoom());
    this.backdrops[0].addTo(this.map);
    this.backdrops[1].addTo(this.twin);
    this.before.addTo(this.map);
    this.map.on("move zoomend resize", () => this.#clip()).on("zoomend", () => this.#arrange());
    this.#follow(this.map, this.twin);
    this.#follow(this.twin, this.map);
    this.#makeDividerDraggable();
    new ResizeObserver(() => [this.map, this.twin].forEach((map) => map.invalidateSize())).observe(byId("stage"));
    this.#arrange();
  }

  fit(closest = CLOSEST) {
    const zoom = Math.min(this.map.getBoundsZoom(this.bounds), closest);
    this.map.setView(this.bounds.getCenter(), zoom, { animate: false });
  }

  showRecipe(recipe) {
    const isNew = recipe.id !== this.#recipe?.id;
    const isReadAnew = recipe.reading !== (this.#recipe ?? this.image).reading;
    this.#recipe = recipe;
    if (this.#mode === "removed" && recipe.kind !== "restored") this.#mode = "split";
    if (isReadAnew) this.refresh();
    else if (isNew) this.after.refresh();
    this.#arrange();
  }

  setMode(mode) {
    if (mode === "removed" && this.#recipe?.kind !== "restored") return;
    if ((mode === "removed") !== (this.#mode === "removed")) this.after.remove();
    this.#mode = mode;
    this.#showsBefore = false;
    this.#arrange();
  }

  flip() {
    const showsBefore = !this.#showsBefore;
    this.setMode("flip");
    this.#showsBefore = showsBefore;
    this.#arrange();
  }

  refresh() {
    for (const layer of [...this.backdrops, this.before, this.after]) layer.refresh();
  }

  #makeMap(id, onPoint) {
    const map = L.map(id, {
      crs: PIXELS, minZoom: -this.image.topLevel - 1, maxZoom: CLOSEST, maxBounds: this.bounds.pad(0.5),
      zoomControl: false, attributionControl: false, fadeAnimation: false, boxZoom: false,
    });
    for (const [index, pane] of ["backdrop", "before", "after"].entries()) {
      map.createPane(pane).style.zIndex = 200 + index;
    }
    map.on("mousemove click", ({ latlng }) => onPoint(Math.floor(latlng.lng), Math.floor(latlng.lat)));
    return map;
  }

  #follow(leader, follower) {
    leader.on("move", () => {
      if (this.#isFollowing || byId("twin").hidden) return;
      this.#isFollowing = true;
      align(follower, leader);
      this.#isFollowing = false;
    });
  }

  #makeDividerDraggable() {
    const divider = byId("divider");
    const moveTo = (share) => {
      this.#divide = Math.min(Math.max(share, 0), 1);
      this.#clip();
    };
    divider.onpointerdown = ({ pointerId }) => divider.setPointerCapture(pointerId);
    divider.onpointermove = ({ pointerId, clientX }) => {
      const { left, width } = byId("stage").getBoundingClientRect();
      if (divider.hasPointerCapture(pointerId)) moveTo((clientX - left) / width);
    };
    divider.onkeydown = ({ key }) => moveTo(this.#divide + ({ ArrowLeft: -0.02, ArrowRight: 0.02 }[key] ?? 0));
  }

  #onScreen() {
    const seen = this.map.getBounds();
    const [left, top] = [Math.max(seen.getWest(), 0), Math.max(seen.getSouth(), 0)];
    return [left, top, seen.getEast() - left, seen.getNorth() - top].map(Math.ceil);
  }

  get #isTooFar() {
    return this.map.getZoom() < -this.image.lastResultLevel;
  }

  // The mode that is in effect. Without a result there is only the input.
  get #layout() {
    if (!this.#recipe || this.#isTooFar || this.#showsBefore) return "before";
    return this.#mode;
  }

  #arrange() {
    const layout = this.#layout;
    if (byId("twin").hidden === (layout === "pair")) {
      const [centre, zoom] = [this.map.getCenter(), this.map.getZoom()];
      byId("twin").hidden = layout !== "pair";
      this.#isFollowing = true;
      for (const map of [this.map, this.twin]) map.invalidateSize().setView(centre, zoom, { animate: false });
      if (layout === "pair") align(this.twin, this.map);
      this.#isFollowing = false;
    }
    const home = layout === "pair" ? this.twin : this.map;
    if (this.#recipe && !home.hasLayer(this.after)) this.after.remove().addTo(home);

    const after = { lines: "Lines", points: "Points" }[this.#recipe?.kind] ?? "After";
    const labels = { before: ["Before", ""], flip: [after, ""], removed: ["Removed", ""] }[layout] ?? ["Before", after];
    [byId("left-label").textContent, byId("right-label").textContent] = labels;
    byId("divider").hidden = layout !== "split";
    byId("gain-row").hidden = this.#mode !== "removed";
    byId("zoom").textContent = `${Number((100 * 2 ** this.map.getZoom()).toPrecision(4))}%`;
    for (const button of byId("modes").children) {
      button.ariaPressed = button.dataset.mode === this.#mode;
      button.disabled = button.dataset.mode === "removed" && this.#recipe?.kind !== "restored";
    }
    this.#clip();
    this.#explain();
  }

  // Neither layer lies under the other, so a result that is still to come never looks finished.
  #clip() {
    const width = this.map.getSize().x;
    const share = { split: this.#divide, before: 1, pair: 1 }[this.#layout] ?? 0;
    const { x, y } = this.map.containerPointToLayerPoint([Math.round(share * width), 0]);
    const beside = (edge) => `polygon(${x}px ${y - FAR}px, ${edge}px ${y - FAR}px, ${edge}px ${y + FAR}px, ${x}px ${y + FAR}px)`;
    this.map.getPane("before").style.clipPath = beside(x - FAR);
    this.map.getPane("after").style.clipPath = beside(x + FAR);
    byId("divider").style.left = `${Math.round(this.#divide * width)}px`;
    byId("divider").ariaValueNow = Math.round(100 * this.#divide);
  }

  #explain() {
    const zoom = this.map.getZoom();
    const places = [...this.before.places.values(), ...this.after.places.values()];
    const notes = [];
    if (this.#isTooFar) {
      const isPatchwork = places.some((place) => place.isPatchwork && place.coords.z === Math.max(zoom, -this.image.topLevel));
      notes.push(`This is an overview of the input${isPatchwork ? ", patched together from some of its blocks" : ""}.`);
      notes.push(`Zoom in to ${100 / 2 ** this.image.lastResultLevel}% to see the result.`);
    } else if (this.#recipe && zoom < 0) {
      notes.push("The result was made at full size, and then reduced. Judge it at 100%.");
    }
    if (!this.#isTooFar && this.#recipe?.approximation) notes.push(`Approximate: ${this.#recipe.approximation}.`);
    setText(byId("notice"), places.find((place) => place.error)?.error ?? notes.join(" "));
  }
}
