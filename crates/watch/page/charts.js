// The curves. Learning runs from the left, and a strip on the right has the latest frames since.

import {$, count, percent, say} from "./dom.js";

const [FRAMES, ACCURACY, SURPRISE, CONNECTIONS] = [0, 1, 2, 3];

export function drawCurves({curves, status}) {
  const most = Math.max(1, ...[...curves.learning, ...curves.latest].map(point => point[CONNECTIONS]));
  const brief = new Intl.NumberFormat("en", {notation: "compact"}).format;
  drawCurve("accuracy", curves, status, {column: ACCURACY, top: 1, tick: percent, format: share => percent(share, 1)});
  drawCurve("surprise", curves, status, {column: SURPRISE, top: 1, tick: String, format: level => level.toFixed(2)});
  drawCurve("connections", curves, status, {column: CONNECTIONS, top: most, tick: brief, format: count});
}

function drawCurve(id, {learning, latest, room}, status, {column, top, tick, format}) {
  const canvas = $(id);
  const {clientWidth: width, clientHeight: height} = canvas;
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [colour, soft] = [canvas, canvas.nextElementSibling].map(node => getComputedStyle(node).color);
  const [left, right, bottom] = [36, width - 4, height - 16];
  const split = !latest.length ? right : learning.length ? left + 0.68 * (right - left) : left;
  const y = value => bottom - (bottom - 8) * value / top;

  Object.assign(pen, {font: "10.5px system-ui, sans-serif", fillStyle: soft, textAlign: "right"});
  for (const value of [0, top / 2, top]) {
    pen.globalAlpha = 1;
    pen.fillText(tick(value), left - 5, y(value) + 3.5);
    pen.globalAlpha = 0.18;
    pen.fillRect(left, Math.round(y(value)), right - left, 1);
  }
  pen.globalAlpha = 0.08;
  pen.fillRect(split, 8, right - split, bottom - 8);
  Object.assign(pen, {globalAlpha: 1, textAlign: "center"});
  if (split > left) pen.fillText("while learning", (left + split) / 2, height - 3);
  if (split < right) pen.fillText("latest", (split + right) / 2, height - 3);

  // A last stretch that has just begun is too short to say much.
  const whole = learning.filter((point, at) => column === CONNECTIONS || !at || 2 * point[FRAMES] >= learning[at - 1][FRAMES] || at < learning.length - 1);
  // The start of a long training would be too small to see on the scale of all of it.
  const total = Math.max(Math.min(status.total ?? 0, 5000), whole.reduce((sum, point) => sum + point[FRAMES], 0));
  let frames = 0;
  const lines = [
    whole.map(point => [left + (split - left) * (frames += point[FRAMES]) / total, point[column]]),
    latest.map((point, at) => [split + (right - split) * (at + 1) / room, point[column]]),
  ].map(line => line.filter(([, value]) => value !== null)).filter(line => line.length);

  Object.assign(pen, {strokeStyle: colour, fillStyle: colour, lineWidth: 1.75, lineJoin: "round"});
  for (const line of lines) {
    const [end, value] = line.at(-1);
    pen.beginPath();
    for (const [x, value] of line) pen.lineTo(x, y(value));
    pen.stroke();
    pen.lineTo(end, bottom);
    pen.lineTo(line[0][0], bottom);
    pen.globalAlpha = 0.13;
    pen.fill();
    pen.globalAlpha = 1;
    pen.beginPath();
    pen.arc(end, y(value), 2.5, 0, 2 * Math.PI);
    pen.fill();
  }
  // One stretch of a training is too short for a steady figure.
  const last = lines.at(-1)?.slice(latest.some(point => point[column] !== null) || column === CONNECTIONS ? -1 : -5);
  say(`${id}-value`, last ? format(last.reduce((sum, [, value]) => sum + value, 0) / last.length) : "–");
}
