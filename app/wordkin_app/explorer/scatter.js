// The map's canvas: points in their clusters' colours, as many labels as fit, and some words lit up.

import { animate, Camera } from "./camera.js";
import { h } from "./dom.js";
import { Room } from "./labels.js";
import { shortened } from "./text.js";

const REACH = 16;
const EDGE = 10;
// Beyond so many in view, dots are small enough for squares to pass, and those are drawn many times faster.
const MOST_ROUND = 6000;

export class Scatter {
  canvas = h("canvas", {
    tabindex: 0,
    role: "application",
    "aria-label": "Map of words. Arrow keys pan, plus and minus zoom, 0 shows all, Enter opens the word in the middle.",
  });
  camera = new Camera(() => this.redraw());
  #pen = this.canvas.getContext("2d");
  #points = [];
  #byPriority = [];
  #clusters = [];
  #lit = [];
  #hub;
  #labelled = [];
  #widths = new Map();
  #covers;
  #only;
  #hovered;
  #frame;
  #stopMoving;

  /** `covers` are elements that lie over the canvas, under which no label goes. */
  constructor(choose, covers, signal) {
    this.#covers = covers;
    const point = (...pixel) => this.hover(this.#at(...pixel)?.word);
    this.camera.follow(this.canvas, point, (...pixel) => choose(this.#at(...pixel)?.word));
    const resizing = new ResizeObserver(() => this.#draw());
    resizing.observe(this.canvas);
    signal.addEventListener("abort", () => resizing.disconnect());
    addEventListener("themechange", () => this.redraw(), { signal });
  }

  /** Points that were there already travel to their new places. */
  load({ points, clusters }) {
    const from = this.#points.length === points.length ? this.#points : points;
    const moving = points.map((point) => ({ ...point }));
    [this.#points, this.#clusters] = [moving, clusters];
    // Frequent words are labelled first, but for the very commonest, which say nothing of a region.
    const common = Math.floor(points.length / 50);
    this.#byPriority = [...moving.slice(common), ...moving.slice(0, common)];
    this.#stopMoving?.();
    this.#stopMoving = animate((share) => {
      moving.forEach((point, at) => {
        point.x = from[at].x + (points[at].x - from[at].x) * share;
        point.y = from[at].y + (points[at].y - from[at].y) * share;
      });
      this.redraw();
    });
  }

  /** Highlights a word and its neighbours, or else one cluster, or nothing. A word may have no place yet. */
  light(places, cluster) {
    const points = places.filter(Boolean);
    [this.#lit, this.#hub, this.#only] = [points, places[0], cluster];
    if (!points.length) return this.camera.glide(0, 0, 1);
    // A few neighbours lie far away, and showing those too would crowd the rest.
    const distance = (point) => Math.hypot(point.x - points[0].x, point.y - points[0].y);
    const near = points.toSorted((a, b) => distance(a) - distance(b)).slice(0, Math.ceil(0.75 * points.length));
    const [[left, right], [bottom, top]] = ["x", "y"].map((axis) =>
      [Math.min, Math.max].map((end) => end(...near.map((point) => point[axis]))),
    );
    const zoom = 1.5 / Math.max(right - left, top - bottom);
    this.camera.glide((left + right) / 2, (bottom + top) / 2, Math.max(1, Math.min(zoom, 7)));
  }

  hover(word) {
    if (word === this.#hovered) return;
    this.#hovered = word;
    this.canvas.classList.toggle("pointing", word !== undefined);
    this.redraw();
  }

  redraw() {
    this.#frame ??= requestAnimationFrame(() => this.#draw());
  }

  /** The word whose label is at a pixel, or else whose point is nearest. */
  #at(left, top, reach = REACH) {
    const label = this.#labelled.find(({ x, y, width }) => Math.abs(left - x) < width / 2 && Math.abs(top - y) < 8);
    let nearest;
    for (const point of [...this.#lit, ...this.#points]) {
      const distance = Math.hypot(point.left - left, point.top - top);
      if (distance < reach) [nearest, reach] = [point, distance];
    }
    return label?.point ?? nearest;
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    const { canvas, camera } = this;
    const [pen, width, height] = [this.#pen, canvas.clientWidth, canvas.clientHeight];
    const pixels = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    Object.assign(camera, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    const { scale } = camera;
    for (const point of [...this.#lit, ...this.#points]) {
      point.left = width / 2 + (point.x - camera.x) * scale;
      point.top = height / 2 - (point.y - camera.y) * scale;
    }
    this.#bringToEdge(width, height);
    const seen = this.#byPriority.filter(
      ({ left, top }) => left > -5 && top > -5 && left < width + 5 && top < height + 5,
    );
    const { color: ink, backgroundColor: paper, fontFamily: family } = getComputedStyle(canvas);
    this.#dots(seen);
    this.#spokes(paper);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    this.#labels(seen, { ink, paper, family });
  }

  /** A lit word that lies out of view is drawn where its spoke leaves the canvas, as an arrow that points its way. */
  #bringToEdge(width, height) {
    const isInView = ({ left, top }) => left >= EDGE && top >= EDGE && left <= width - EDGE && top <= height - EDGE;
    const from = this.#hub && isInView(this.#hub) ? this.#hub : { left: width / 2, top: height / 2 };
    const share = (start, step, size) => (step ? ((step < 0 ? EDGE : size - EDGE) - start) / step : Infinity);
    for (const point of this.#lit) {
      const [across, down] = [point.left - from.left, point.top - from.top];
      point.heading = isInView(point) ? undefined : Math.atan2(down, across);
      if (point.heading === undefined) continue;
      const part = Math.min(share(from.left, across, width), share(from.top, down, height));
      [point.left, point.top] = [from.left + part * across, from.top + part * down];
    }
  }

  #dots(seen) {
    const pen = this.#pen;
    const radius = Math.max(1.2, Math.min((0.42 * this.camera.scale) / Math.sqrt(this.#points.length), 4));
    this.#clusters.forEach(({ colour }, cluster) => {
      pen.fillStyle = colour;
      pen.globalAlpha = this.#lit.length ? 0.3 : (this.#only ?? cluster) === cluster ? 0.8 : 0.12;
      for (const { left, top, cluster: own } of seen) {
        if (own !== cluster) continue;
        if (seen.length > MOST_ROUND) pen.fillRect(left - radius, top - radius, 2 * radius, 2 * radius);
        else this.#circle(left, top, radius).fill();
      }
    });
  }

  #spokes(paper) {
    const [pen, hub] = [this.#pen, this.#hub];
    for (const point of this.#lit.toReversed()) {
      pen.strokeStyle = pen.fillStyle = this.#clusters[point.cluster]?.colour;
      Object.assign(pen, { globalAlpha: 0.45, lineWidth: 1.2 });
      if (hub) this.#line(hub.left, hub.top, point.left, point.top);
      Object.assign(pen, { globalAlpha: 1, lineWidth: 3, strokeStyle: paper });
      if (point.heading === undefined) this.#circle(point.left, point.top, point === hub ? 7 : 4.5);
      else this.#arrowhead(point);
      pen.stroke();
      pen.fill();
    }
  }

  #labels(seen, { ink, paper, family }) {
    const [pen, room] = [this.#pen, new Room(this.camera.width, this.camera.height)];
    const lit = new Set(this.#lit.map((point) => point.word));
    const use = (font) => (pen.font = `${font} ${family}`);
    const measure = (word) => pen.measureText(shortened(word)).width;
    const write = (point, x, y, width) => {
      Object.assign(pen, { strokeStyle: paper, lineWidth: 3.5, fillStyle: ink });
      pen.strokeText(shortened(point.word), x, y);
      pen.fillText(shortened(point.word), x, y);
      this.#labelled.push({ point, x, y, width });
    };
    this.#labelled = [];
    for (const { offsetLeft: x, offsetTop: y, offsetWidth, offsetHeight } of this.#covers)
      room.take(x, y, x + offsetWidth, y + offsetHeight);
    for (const { left, top } of this.#lit) room.take(left - 4, top - 4, left + 4, top + 4);
    this.#lit.forEach((point) => {
      use(point === this.#hub ? "700 17px" : "600 13px");
      const width = measure(point.word);
      const [x, y] = room.beside(point.left, point.top, width, point === this.#hub ? 22 : 16, 9) ?? [];
      if (x === undefined) return;
      Object.assign(pen, { globalAlpha: 0.3, lineWidth: 1, strokeStyle: ink });
      this.#line(point.left, point.top, Math.max(x - width / 2, Math.min(point.left, x + width / 2)), y);
      pen.globalAlpha = 1;
      write(point, x, y, width);
    });

    use("12px");
    pen.globalAlpha = lit.size ? 0.5 : 1;
    const gap = seen.length > 300 ? 9 : 2;
    for (const point of seen) {
      if (lit.has(point.word) || (this.#only ?? point.cluster) !== point.cluster) continue;
      if (!this.#widths.has(point.word)) this.#widths.set(point.word, measure(point.word));
      const [width, x, y] = [this.#widths.get(point.word), point.left, point.top - 11];
      if (room.take(x - width / 2 - gap, y - 6 - gap, x + width / 2 + gap, y + 6 + gap)) write(point, x, y, width);
    }

    const hovered = [...this.#lit, ...seen].find((point) => point.word === this.#hovered);
    if (!hovered) return;
    use("600 13px");
    const [width, { left, top }] = [measure(hovered.word) + 16, hovered];
    Object.assign(pen, { globalAlpha: 1, fillStyle: ink, strokeStyle: ink, lineWidth: 2 });
    this.#circle(left, top, 7).stroke();
    pen.beginPath();
    pen.roundRect(left - width / 2, top - 36, width, 24, 6);
    pen.fill();
    pen.fillStyle = paper;
    pen.fillText(shortened(hovered.word), left, top - 24);
  }

  #circle(x, y, radius) {
    this.#pen.beginPath();
    this.#pen.arc(x, y, radius, 0, 2 * Math.PI);
    return this.#pen;
  }

  #arrowhead({ left, top, heading }) {
    this.#pen.beginPath();
    for (const turn of [0, 2.4, -2.4])
      this.#pen.lineTo(left + 7 * Math.cos(heading + turn), top + 7 * Math.sin(heading + turn));
    this.#pen.closePath();
  }

  #line(x, y, toX, toY) {
    this.#pen.beginPath();
    this.#pen.moveTo(x, y);
    this.#pen.lineTo(toX, toY);
    this.#pen.stroke();
  }
}
