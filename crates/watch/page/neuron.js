// The chosen neuron.

import {$, bars, bytes, count, counted, say} from "./dom.js";
import {Grid, Tiles, cleared} from "./tiles.js";

export function drawNeuron({neuron, area}, page) {
  const {index, is_winner, learned, up, score, activation, wins} = neuron;
  say("neuron-title", `Neuron ${index} of area ${area.index}${is_winner ? ", which wins this frame" : ""}`);
  $("follow").hidden = page.look.neuron === undefined;

  new Tiles(neuron.kernel).draw(cleared($("kernel")), 0, [8, 8, 224, 224]);
  const isRandom = page.model === "teach" && learned === 1;
  const origin = isRandom ? "Random and fixed." : learned ? `Shaped by ${counted(learned, "win")}.` : "Blank until it first wins.";
  say("kernel-caption", neuron.sources.live < neuron.sources.all ? `${origin} Red is cut.` : origin);

  const [pen, tiles, grid] = [cleared($("wins")), new Tiles(wins.pictures), new Grid($("wins"), 8, 4)];
  for (let at = 0; at < tiles.count; at++) {
    const [x, y, width, height] = tiles.draw(pen, at, grid.box(at));
    if (!area.window) continue;
    // Only what lay in its window is bright.
    const [left, top, across, down] = area.window.map((side, axis) => side * (axis % 2 ? height / tiles.height : width / tiles.width));
    pen.save();
    pen.beginPath();
    pen.rect(x, y, width, height);
    pen.clip();
    pen.rect(x + left, y + top, across, down);
    pen.fillStyle = "rgb(16 26 42 / .72)";
    pen.fill("evenodd");
    pen.restore();
  }
  const classes = wins.classes.map(([name, times]) => `${name} (${times}×)`).join(", ");
  say("wins-caption", `${wins.count} of ${counted(wins.of, "recent frame")}${classes && `: ${classes}`}.`);

  const drives = [["From below", up], ["From above", Math.max(0, score - up)], ["Passed on", activation]];
  bars($("drive"), drives.map(([name, value]) => [name, value, value.toFixed(2)]));
  drawList("sources", "In", neuron.sources);
  drawList("destinations", "Out", neuron.destinations);
}

/** A bar for each weight, in the list's own order. What was cut leaves a red line. */
function drawList(id, name, {levels, room, live, all}) {
  const [pen, {width, height}, weights] = [cleared($(id)), $(id), bytes(levels)];
  const step = width / room;
  pen.fillStyle = getComputedStyle($(id)).color;
  weights.forEach((level, at) => pen.fillRect(at * step, height, step * 0.82, -2 - (height - 2) * level / 255));
  pen.fillStyle = "#e5484d";
  if (live < all) pen.fillRect(weights.length * step, height - 5, width, 5);
  say(`${id}-caption`, `${name}: ${counted(live, "weight")}${live < all ? `, and ${count(all - live)} cut` : ""}`);
}
