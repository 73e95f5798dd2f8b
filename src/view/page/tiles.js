// Leaflet layers whose tiles come from halotile, nearest to the middle of the screen first.

import { ask } from "./ask.js";
import { draw, make } from "./elements.js";

// A browser opens six connections. Two stay free, so that a control never waits for tiles.
// Tiles of the input and of the result share the rest evenly, while both are wanted.
const AT_ONCE = 4;

export class TileQueue {
  #waiting = new Map(); // From a canvas to its job.
  #running = new Map();

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isBusy() {
    return this.#waiting.size + this.#running.size > 0;
  }

  add(canvas, job) {
    this.cancel(canvas);
    this.#waiting.set(canvas, job);
  }

  cancel(canvas) {
    this.#waiting.delete(canvas);
    this.#running.get(canvas)?.controller.abort();
    this.#running.delete(canvas);
    queueMicrotask(() => this.#advance());
  }

  #advance() {
    const jobs = [...this.#waiting].sort(([, a], [, b]) => a.distance() - b.distance());
    const kinds = new Set([...this.#waiting.values(), ...this.#running.values()].map(({ kind }) => kind));
    for (const [canvas, job] of jobs) {
      const busy = [...this.#running.values()].filter(({ kind }) => kind === job.kind).length;
      if (this.#running.size < AT_ONCE && busy < AT_ONCE / kinds.size) this.#start(canvas, job);
    }
    this.onChange();
  }

  async #start(canvas, job) {
    const controller = new AbortController();
    this.#waiting.delete(canvas);
    this.#running.set(canvas, { kind: job.kind, controller });
    const answer = await ask("tile", job.request(), controller.signal);
    if (!answer || controller.signal.aborted) return;
    this.#running.delete(canvas);
    job.take(answer);
    this.#advance();
  }
}

// `describe` returns the fields of a request that say what to draw, and `onAnswer` sees each answer.
export const Tiles = L.GridLayer.extend({
  options: { minZoom: -Infinity, updateWhenIdle: false, updateWhenZooming: false, updateInterval: 50, keepBuffer: 1 },

  initialize(options) {
    L.setOptions(this, options);
    this.places = new Map(); // From a canvas to its coordinates.
    this.on("tileunload", ({ tile }) => {
      this.places.delete(tile);
      options.queue.cancel(tile);
    });
  },

  _isValidTile({ x, y, z }) {
    const { width, height, tileSide } = this.options.image;
    return x >= 0 && y >= 0 && x * tileSide < width * 2 ** z && y * tileSide < height * 2 ** z;
  },

  createTile(coords, done) {
    const side = this.options.image.tileSide;
    const canvas = make("canvas", { width: side, height: side });
    this.places.set(canvas, { coords, done });
    this.request(canvas);
    return canvas;
  },

  // Each tile keeps its picture until the new one has come. Those out of sight go at once.
  refresh() {
    if (!this._map) return;
    for (const [key, { el, coords }] of Object.entries(this._tiles)) {
      const isSeen = coords.z === this._tileZoom && this._map.getBounds().overlaps(this._tileCoordsToBounds(coords));
      if (isSeen) this.request(el);
      else this._removeTile(key);
    }
  },

  request(canvas) {
    const { queue, kind, describe, onAnswer, pane } = this.options;
    const place = this.places.get(canvas);
    const { x, y, z } = place.coords;
    const middle = L.point(x + 0.5, y + 0.5).multiplyBy(this.options.tileSize);
    queue.add(canvas, {
      kind,
      distance: () => (pane === "backdrop" ? -1 : this._map.project(this._map.getCenter(), z).distanceTo(middle)),
      request: () => ({ ...describe(), level: Math.abs(z), column: x, row: y }),
      take: (answer) => {
        if (answer.picture) draw(canvas, answer.picture);
        else canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
        Object.assign(canvas.dataset, { layer: describe().layer, level: Math.abs(z), column: x, row: y });
        place.isPatchwork = answer.isPatchwork;
        place.error = answer.error;
        place.done?.(null, canvas);
        place.done = null;
        onAnswer(answer);
      },
    });
  },
});
