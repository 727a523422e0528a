// The network's diagram, with its areas lit by how well their winners fit.

import {$, bytes} from "./dom.js";

/** By layer, the cells that can be lit. */
let cells = [];

export function setUpDiagram(page) {
  $("diagram").onclick = ({target}) => {
    const layer = Number(target.closest("[data-layer]")?.dataset.layer);
    const {area = 0, neuron} = target.dataset;
    if (target.tagName !== "rect" || !(layer >= 1 && layer <= page.view.layers.length)) return;
    page.refresh({layer, area: Number(area), neuron: neuron && Number(neuron)});
  };
}

export function drawDiagram({diagram, edition, lights = [], layer}, page) {
  if (diagram) {
    // The command drew this, and it holds no name of a user's.
    $("diagram").innerHTML = diagram;
    const [svg, {x, width}] = [$("diagram").firstChild, $("diagram").firstChild.getBBox()];
    Object.assign(svg.viewBox.baseVal, {x: x - 4, width: width + 8});
    page.look.diagram = edition;
    cells = [];
    for (const group of $("diagram").querySelectorAll("[data-layer]")) {
      cells[group.dataset.layer] = group.querySelectorAll("rect[data-area], rect[data-neuron]");
    }
  }
  cells.forEach((own, index) => {
    const levels = bytes(lights[index] ?? "");
    const chosen = index === layer?.index && (layer.areas === 1 ? layer.neuron : layer.area).index;
    own.forEach((cell, at) => {
      const opacity = (0.15 + 0.85 * ((levels[at] ?? 0) / 255) ** 4).toFixed(2);
      if (cell.getAttribute("fill-opacity") !== opacity) cell.setAttribute("fill-opacity", opacity);
      cell.classList.toggle("is-chosen", at === chosen);
    });
  });
}
