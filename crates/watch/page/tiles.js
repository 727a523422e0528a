// Drawing small pictures on the dark screens.

import {bytes} from "./dom.js";

export const [BLUE, AMBER, WHITE] = ["#62aaf5", "#f5a03c", "#fff"];
/** What shows through where a connection is cut. */
const CUT = "#5c1622";

/** Tiles as the command sends them: one below the other. */
export class Tiles {
  constructor({width, height, rgba}) {
    const pixels = bytes(rgba);
    Object.assign(this, {width, height, count: pixels.length / (4 * width * height) || 0});
    if (!this.count) return;
    this.sheet = new OffscreenCanvas(width, height * this.count);
    this.sheet.getContext("2d").putImageData(new ImageData(pixels, width), 0, 0);
  }

  /** Draws one into a box, and gives the part that it fills. A long strip is stretched. */
  draw(pen, index, [x, y, across, down]) {
    const ratio = Math.min(3, Math.max(1 / 3, this.width / this.height));
    const width = Math.min(across, down * ratio);
    const box = [x + (across - width) / 2, y + (down - width / ratio) / 2, width, width / ratio].map(Math.round);
    pen.fillStyle = index < this.count ? CUT : "#8a97a8";
    pen.fillRect(...box);
    pen.imageSmoothingEnabled = false;
    if (index < this.count) pen.drawImage(this.sheet, 0, index * this.height, this.width, this.height, ...box);
    return box;
  }
}

export function cleared(canvas) {
  const pen = canvas.getContext("2d");
  pen.reset();
  return pen;
}

/** So many square cells, `across` to a row, in the middle of a canvas. */
export class Grid {
  constructor(canvas, count, across) {
    const down = Math.ceil(count / across);
    const side = Math.min((canvas.width - 12) / across, (canvas.height - 12) / down);
    const [left, top] = [(canvas.width - side * across) / 2, (canvas.height - side * down) / 2];
    Object.assign(this, {count, across, side, left, top});
  }

  box(index) {
    const {across, side, left, top} = this;
    const gap = Math.min(4, side * 0.06);
    return [left + index % across * side + gap, top + Math.floor(index / across) * side + gap, side - 2 * gap, side - 2 * gap];
  }

  at(x, y) {
    const [column, row] = [x - this.left, y - this.top].map(offset => Math.floor(offset / this.side));
    const index = row * this.across + column;
    return column >= 0 && column < this.across && index >= 0 && index < this.count ? index : undefined;
  }
}

/** Lights a box that was drawn: dark at level 0, and aglow in `colour` at 1. */
export function light(pen, box, level, colour, darkest) {
  pen.save();
  pen.fillStyle = `rgb(7 11 18 / ${darkest * (1 - Math.sqrt(level))})`;
  pen.fillRect(...box);
  Object.assign(pen, {globalCompositeOperation: "screen", globalAlpha: 0.04 + 0.5 * level, fillStyle: level ? colour : BLUE});
  pen.fillRect(...box);
  pen.restore();
}

export function outline(pen, [x, y, width, height], colour, spread = 1) {
  Object.assign(pen, {strokeStyle: colour, lineWidth: 4});
  pen.beginPath();
  pen.roundRect(x - spread, y - spread, width + 2 * spread, height + 2 * spread, 5);
  pen.stroke();
}
