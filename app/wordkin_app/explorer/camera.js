// Which part of the plane a canvas shows, and the mouse, fingers and keys that change that.

const [FARTHEST, NEAREST] = [0.6, 300];
const GLIDE_MS = 550;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Calls `step` with a share that eases from 0 to 1. Gives a function that stops it. */
export function animate(step) {
  const began = performance.now();
  let frame;
  (function next() {
    const time = stillness.matches ? 1 : Math.min((performance.now() - began) / GLIDE_MS, 1);
    step(time * time * (3 - 2 * time));
    if (time < 1) frame = requestAnimationFrame(next);
  })();
  return () => cancelAnimationFrame(frame);
}

export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  width = 1;
  height = 1;
  #stop;

  constructor(changed) {
    this.changed = changed;
  }

  /** Pixels for one unit of the plane, which runs from -1 to 1. */
  get scale() {
    return 0.47 * Math.min(this.width, this.height) * this.zoom;
  }

  pan(right, down) {
    this.#stop?.();
    const within = (value) => Math.max(-1.2, Math.min(value, 1.2));
    [this.x, this.y] = [within(this.x - right / this.scale), within(this.y + down / this.scale)];
    this.changed();
  }

  /** Zooms, keeping what lies under the given pixel in place. */
  magnify(factor, left = this.width / 2, top = this.height / 2) {
    const before = this.zoom;
    this.zoom = Math.max(FARTHEST, Math.min(before * factor, NEAREST));
    const shift = 1 - this.zoom / before;
    this.pan((left - this.width / 2) * shift, (top - this.height / 2) * shift);
  }

  glide(x, y, zoom) {
    const from = { ...this };
    this.#stop?.();
    this.#stop = animate((share) => {
      [this.x, this.y] = [from.x + (x - from.x) * share, from.y + (y - from.y) * share];
      this.zoom = from.zoom * (zoom / from.zoom) ** share;
      this.changed();
    });
  }

  /** `point` and `choose` are given a pixel that is hovered over or clicked. */
  follow(canvas, point, choose) {
    const held = new Map();
    let travelled = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      travelled = held.size ? Infinity : 0;
      held.set(event.pointerId, [event.offsetX, event.offsetY]);
    };
    canvas.onpointermove = ({ pointerId, offsetX: left, offsetY: top }) => {
      if (!held.has(pointerId)) return point(left, top);
      const [was, other] = [held.get(pointerId), [...held].find(([id]) => id !== pointerId)?.[1]];
      const from = (x, y) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
      held.set(pointerId, [left, top]);
      travelled += Math.hypot(left - was[0], top - was[1]);
      this.pan((left - was[0]) / held.size, (top - was[1]) / held.size);
      if (other) this.magnify(from(left, top) / from(...was), (left + other[0]) / 2, (top + other[1]) / 2);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => held.delete(event.pointerId);
    canvas.onclick = (event) => travelled < 6 && choose(event.offsetX, event.offsetY);
    canvas.onpointerleave = () => point(NaN, NaN);
    const wheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.magnify(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
    canvas.onkeydown = (event) => {
      const middle = [this.width / 2, this.height / 2];
      const act = {
        ArrowLeft: () => this.pan(30, 0),
        ArrowRight: () => this.pan(-30, 0),
        ArrowUp: () => this.pan(0, 30),
        ArrowDown: () => this.pan(0, -30),
        "+": () => this.magnify(1.4),
        "=": () => this.magnify(1.4),
        "-": () => this.magnify(1 / 1.4),
        0: () => this.glide(0, 0, 1),
        Enter: () => choose(...middle, Infinity),
      }[event.key];
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
      point(...middle, Infinity);
    };
  }
}
