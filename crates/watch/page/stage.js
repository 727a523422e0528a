// One frame on its way through the network: the picture, a layer, an area and the answer.

import {$, bars, bytes, count, counted, element, percent, say} from "./dom.js";
import {AMBER, BLUE, Grid, Tiles, WHITE, cleared, light, outline} from "./tiles.js";

/** The cells that were last drawn on each canvas. */
const grids = {};

export function setUpStage(page) {
  const layer = () => page.view.layer;
  pickOn("layer", {
    first: () => 0,
    chosen: () => page.look.area ?? layer().area.index,
    count: () => layer().areas,
    pick: area => page.refresh({area, neuron: undefined}),
  });
  pickOn("area", {
    first: () => layer().area.first,
    chosen: () => page.look.neuron ?? layer().neuron.index,
    count: () => layer().size,
    pick: neuron => page.refresh({neuron}),
  });
  $("follow").onclick = () => (page.refresh({neuron: undefined}), $("area").focus());
  $("layers").onchange = () => page.refresh({layer: $("layers").selectedIndex + 1, area: undefined, neuron: undefined});
}

function pickOn(id, {first, chosen, count, pick}) {
  const canvas = $(id);
  canvas.onclick = ({offsetX, offsetY}) => {
    const scale = canvas.width / canvas.clientWidth;
    const index = grids[id].at(offsetX * scale, offsetY * scale);
    if (index !== undefined) pick(first() + index);
  };
  canvas.onkeydown = event => {
    const {across} = grids[id];
    const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across, Enter: 0}[event.key];
    if (event.key === "Escape") pick(undefined);
    if (step === undefined) return;
    event.preventDefault();
    pick((chosen() + step + count()) % count());
  };
}

export function drawStage(view, page) {
  drawFrame(view, page.look.sweeps);
  $("part-layer").hidden = $("part-area").hidden = !view.layer;
  if (view.layer) drawLayer(view), drawArea(view.layer);
  drawAnswer(view, page.look.sweeps);
}

function drawFrame({frame, layer, sweeps, takes_pictures}, sweep) {
  const pen = cleared($("frame"));
  const [x, y, width, height] = new Tiles(frame).draw(pen, 0, [0, 0, 480, 480]);
  const window = layer?.area.window;
  if (window) {
    const [across, down] = [width / frame.width, height / frame.height];
    outline(pen, [x + window[0] * across, y + window[1] * down, window[2] * across, window[3] * down], BLUE);
  }
  const about = window ? "The chosen area sees only the blue window." : takes_pictures ? "The picture as the network gets it." : "A row of the table, with a stripe for each column.";
  const settling = sweep ? `After sweep ${sweep} of ${sweeps}. In each, every area updates once.` : `Before the first of ${counted(sweeps, "sweep")}.`;
  say("frame-caption", sweep === undefined ? about : settling);
}

function drawLayer({layer, layers}) {
  const {winners, across, areas, area, are_means} = layer;
  const isRow = across === areas && areas > 6;
  const grid = grids.layer = new Grid($("layer"), winners.length, isRow ? Math.ceil(Math.sqrt(winners.length)) : across);
  const [pen, tiles, levels] = [cleared($("layer")), new Tiles(layer.tiles), bytes(layer.levels)];
  winners.forEach((winner, at) => {
    const box = tiles.draw(pen, at, grid.box(at));
    light(pen, box, winner === null ? 0 : 0.5 * (levels[at] / 255) ** 2, BLUE, winner === null ? 1 : 0.45);
  });
  if (area.index < grid.count) outline(pen, grid.box(area.index), WHITE);

  const choice = $("layers");
  if (choice.length !== layers.length) choice.replaceChildren(...layers.map(name => element("option", name)));
  Object.assign(choice, {hidden: layers.length < 2, selectedIndex: layer.index - 1});
  const pattern = are_means ? "the mean of what its winner has won" : "the pattern that fits there best";
  say("layer-caption", areas > 1 ? `${count(areas)} areas, each showing ${pattern}. Click one.` : `One area, showing ${pattern}.`);
}

function drawArea({area, neuron, winners, size}) {
  const [pen, tiles, levels] = [cleared($("area")), new Tiles(area.tiles), bytes(area.levels)];
  const grid = grids.area = new Grid($("area"), levels.length, Math.ceil(Math.sqrt(levels.length)));
  levels.forEach((level, at) => light(pen, tiles.draw(pen, at, grid.box(at)), level / 255, AMBER, 0.55));
  const winner = winners[area.index] ?? -1;
  for (const [index, colour] of [[neuron.index, WHITE], [winner, AMBER]]) {
    const at = index - area.first;
    if (at >= 0 && at < grid.count) outline(pen, grid.box(at), colour);
  }
  const shown = size > grid.count ? `, and ${grid.count} are shown` : "";
  say("area-caption", `Its ${count(size)} neurons compete${shown}. ${winner < 0 ? "None matches now." : "The best matches glow."} Click one.`);
}

function drawAnswer({answer: {label, truth, unknown, classes}, status}, sweep) {
  const isBest = name => name === label && sweep !== 0;
  const shares = classes.map(([, share]) => share);
  // Until training has calibrated them, the probabilities are all alike, so their differences are shown.
  const [least, most] = status.phase === "learning" ? [Math.min(...shares), Math.max(...shares)] : [0, 1];
  bars($("classes"), classes.map(([name, share]) =>
    [name, (share - least) / (most - least || 1), percent(share), isBest(name) ? "is-best" : ""]));
  const caption = $("answer-caption");
  if (label === null) return say(caption, "It has met no class yet, so it has no answer.");
  if (sweep === 0) return say(caption, "It has not looked yet.");
  const verdict = truth === null ? "" : truth === label ? element("b", " Right.", "right") : element("b", ` It is ${truth}.`, "wrong");
  caption.replaceChildren(unknown ? "Unknown, but most like " : "It says ", element("b", label), ".", verdict);
}
