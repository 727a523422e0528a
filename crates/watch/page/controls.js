// Pause, steps and pace, and the sliders that change the network.

import {$, count, counted, percent, say} from "./dom.js";

/** Frames a second. The last is as many as the machine can do. */
const RATES = [1, 2, 5, 10, 30, 100, 300, 1000, 3000, 10000, null];
const TEST_RATES = RATES.slice(0, 5);
const DIALS = {expectation: value => value.toFixed(2), threshold: value => value.toFixed(2), pruning: percent};

/** By control, the change that has yet to be sent. The control shows its own value until then. */
const unsent = new Map();
let isSending = false;

/** Sends changes one at a time, and of each control only the latest. */
async function change(page, id, command) {
  unsent.set(id, command);
  if (isSending) return;
  isSending = true;
  while (unsent.size) {
    const [id, command] = unsent.entries().next().value;
    await page.send(command);
    if (unsent.get(id) === command) unsent.delete(id);
  }
  isSending = false;
}

export function setUpControls(page) {
  const send = (command, sweeps) => {
    page.look.sweeps = sweeps;
    return page.send(command);
  };
  $("pause").onclick = () => send({pause: !page.view?.status.is_paused});
  $("step-frame").onclick = () => send("step");
  $("step-sweep").onclick = () => {
    const {sweeps} = page.look;
    if (sweeps === undefined) return send({pause: true}, 0);
    return sweeps < page.view.sweeps ? page.refresh({sweeps: sweeps + 1}) : send("step", 0);
  };
  $("restart").onclick = () => send("restart");
  $("pace").oninput = () => change(page, "pace", {pace: RATES[$("pace").value]});
  $("sort").onchange = () => change(page, "sort", {tune: {sort: $("sort").checked}});
  for (const id in DIALS) $(id).oninput = () => change(page, id, {tune: {[id]: $(id).valueAsNumber}});
}

function describe({phase, frames, total, accuracy, items}) {
  const score = accuracy === null ? "" : ` It gets ${percent(accuracy, 1)} of ${counted(items, "test item")} right.`;
  return {
    waiting: "Waiting for the run's first checkpoint.",
    learning: `Learning frame ${count(frames + 1)} of ${count(total)}`,
    following: `The run was at frame ${count(frames)} at its latest checkpoint.${score}`,
    testing: `It has learned ${counted(frames, "frame")}, and now only answers.${score}`,
  }[phase];
}

export function showControls({view: {status, dials, frame, takes_pictures}}) {
  const isLearning = status.phase === "learning";
  $("dials").hidden = !dials;
  $("sorting").hidden = !isLearning;
  if (status.phase === "teaching") return;
  say("status", describe(status));
  say("pause", status.is_paused ? "Play" : "Pause");
  Object.assign($("done"), {hidden: !isLearning, value: status.frames / (status.total || 1)});
  $("restart").hidden = !status.can_restart;
  $("own").hidden = !takes_pictures;
  for (const id of ["pause", "step-frame", "step-sweep", "pace"]) $(id).disabled = !frame;
  if (!dials) return;

  const rates = isLearning ? RATES : TEST_RATES;
  const distance = rate => Math.abs(Math.log((rate ?? 1e6) / (status.rate ?? 1e6)));
  const distances = rates.map(distance);
  $("pace").max = rates.length - 1;
  show("pace", distances.indexOf(Math.min(...distances)), status.rate ? `${counted(status.rate, "frame")} a second` : "full");
  for (const [id, format] of Object.entries(DIALS)) {
    $(id).disabled = dials[id] === null;
    show(id, dials[id] ?? 0, format(dials[id] ?? 0));
  }
  if (!unsent.has("sort")) $("sort").checked = dials.sort;
  say("about-pruning", `Cuts each neuron's weakest weights. ${isLearning ? "While it learns, a cut is for good." : "Slide back to undo what you cut."}`);
}

function show(id, value, text) {
  if (!unsent.has(id)) $(id).value = value;
  $(id).ariaValueText = text;
  say(`${id}-value`, text);
}
