// Finding room for labels, so that none overlaps another.

const CELL = 64;

export class Room {
  #cells = new Map();

  constructor(width, height) {
    [this.width, this.height] = [width, height];
  }

  /** Takes the rectangle if it lies on the canvas and is free. */
  take(left, top, right, bottom) {
    if (left < 0 || top < 0 || right > this.width || bottom > this.height) return false;
    const keys = [];
    for (let column = (left / CELL) | 0; column <= right / CELL; column++) {
      for (let row = (top / CELL) | 0; row <= bottom / CELL; row++) {
        const key = column * 4096 + row;
        if (this.#cells.get(key)?.some((box) => left < box[2] && box[0] < right && top < box[3] && box[1] < bottom))
          return false;
        keys.push(key);
      }
    }
    for (const key of keys) this.#cells.set(key, [...(this.#cells.get(key) ?? []), [left, top, right, bottom]]);
    return true;
  }

  /** The middle of a free place for a label beside a point, as near to it as `rings` steps outwards allow. */
  beside(x, y, width, height, rings) {
    for (let ring = 0; ring < rings; ring++) {
      const [across, up] = [width / 2 + 8 + ring * 12, height / 2 + 6 + ring * height];
      for (const [dx, dy] of [
        [0, -1],
        [0, 1],
        [1, 0],
        [-1, 0],
        [1, -1],
        [-1, -1],
        [1, 1],
        [-1, 1],
      ]) {
        const [left, top] = [x + dx * across - width / 2, y + dy * up - height / 2];
        if (this.take(left - 2, top, left + width + 2, top + height)) return [left + width / 2, top + height / 2];
      }
    }
    return null;
  }
}
