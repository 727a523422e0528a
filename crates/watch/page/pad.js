// The drawing pad. It keeps strokes, from 0 to 1, so that a drawing can be centred and bent.

import {$} from "./dom.js";

const KEY_STEP = 0.05;
let strokes = [];
let isDown = false;
/** Where the keyboard has the pen. */
let place = null;

function trace(pen, side, thickness, move = point => point) {
  pen.fillStyle = "#000";
  pen.fillRect(0, 0, side, side);
  Object.assign(pen, {strokeStyle: "#fff", lineWidth: thickness * side, lineCap: "round", lineJoin: "round"});
  for (const stroke of strokes) {
    pen.beginPath();
    for (const point of [stroke[0], ...stroke]) pen.lineTo(...move(point).map(part => part * side));
    pen.stroke();
  }
}

export const pad = {
  hint: () => strokes.length || place ? "" : "Draw here",
  isMoving: () => isDown,
  count: () => strokes.length ? 1 : 0,

  setUp(changed) {
    const canvas = $("pad");
    const pen = canvas.getContext("2d");
    const redraw = () => {
      trace(pen, canvas.width, 0.06);
      pen.fillStyle = "#f5a03c";
      if (place) pen.fillRect(...place.map(part => part * canvas.width - 7), 14, 14);
      changed();
    };
    const at = ({offsetX, offsetY}) => [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      [isDown, place] = [true, null];
      strokes.push([at(event)]);
      redraw();
    };
    canvas.onpointermove = event => isDown && !place && (strokes.at(-1).push(at(event)), redraw());
    canvas.onpointerup = canvas.onpointercancel = () => isDown = false;
    canvas.onblur = () => ([isDown, place] = [false, null], redraw());
    canvas.onkeydown = event => {
      const step = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], " ": [0, 0]}[event.key];
      if (!step) return;
      event.preventDefault();
      place = (place ?? [0.5, 0.5]).map((part, axis) => Math.max(0, Math.min(1, part + KEY_STEP * step[axis])));
      if (event.key === " " && (isDown = !isDown)) strokes.push([]);
      if (isDown) strokes.at(-1).push(place);
      redraw();
    };
    $("clear").onclick = () => (strokes = [], redraw());
  },

  /** The drawing in the middle of the picture, as digits are. A `variation` is as another hand's. */
  draw(canvas, variation) {
    canvas.width = canvas.height = 64;
    const spans = [0, 1].map(axis => {
      const parts = strokes.flat().map(point => point[axis]);
      return [Math.min(...parts), Math.max(...parts)];
    });
    const scale = 0.62 / Math.max(0.1, ...spans.map(([least, most]) => most - least));
    const [bend, ...phases] = [variation ? 0.045 : 0, 7 * Math.random(), 7 * Math.random()];
    trace(canvas.getContext("2d"), 64, 0.09, point => {
      const own = point.map((part, axis) => scale * (part - (spans[axis][0] + spans[axis][1]) / 2));
      const [x, y] = own.map((part, axis) => part + bend * Math.sin(7 * own[1 - axis] + phases[axis]));
      const moved = (variation ?? new DOMMatrix()).transformPoint({x, y});
      return [moved.x + 0.5, moved.y + 0.5];
    });
  },
};
