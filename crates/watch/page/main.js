// The loop: ask for a view, draw it, and wait. One request is under way at a time.

import {ask} from "./api.js";
import {drawCurves} from "./charts.js";
import {setUpControls, showControls} from "./controls.js";
import {drawDiagram, setUpDiagram} from "./diagram.js";
import {$, element, say} from "./dom.js";
import {drawNeuron} from "./neuron.js";
import {sources} from "./sources.js";
import {drawStage, setUpStage} from "./stage.js";
import {lesson, setUpTeaching, showTeaching} from "./teach.js";
import {setUpTour, showTour} from "./tour.js";

/** Milliseconds between views: of a stream, of a camera, and after a failure. */
const [STREAM, LIVE, RETRY] = [matchMedia("(prefers-reduced-motion)").matches ? 1000 : 220, 33, 1000];

const page = {
  model: "watch",
  /** Whether the watched network is shown the user's picture in place of its stream. */
  isOwn: false,
  /** The chosen layer, area and neuron, and the sweep at which the frame is stopped. */
  look: {},
  view: null,
  /** Rises with each change, so that a view which was asked for before it is dropped. */
  edition: 0,
  wake() {},

  refresh(look = {}) {
    Object.assign(this.look, look);
    this.edition += 1;
    this.wake();
  },

  async send(command) {
    await ask(this.model, command);
    this.refresh();
  },

  open(model, isOwn = false) {
    if (model !== this.model) this.look = {};
    Object.assign(this, {model, isOwn});
    lesson.stop();
    history.replaceState(null, "", `#${model}`);
    for (const name of ["watch", "teach"]) $(`to-${name}`).ariaPressed = name === model;
    $("own").ariaPressed = isOwn;
    $("bench").hidden = model === "watch" && !isOwn;
    $("transport").hidden = model === "teach";
    $("teaching").hidden = model === "watch";
    sources.setActive(!$("bench").hidden);
    showTour(this);
    this.refresh({sweeps: undefined});
  },
};

function whyEmpty({status, frame}) {
  if (frame) return "";
  if (status.phase === "waiting") return "The run has not saved a checkpoint yet. Its network will appear here as soon as it does.";
  if (!$("bench").hidden) return "Draw, drop a picture or turn on the camera, and the network will light up here.";
  return `This model has no frames to show: ${status.no_items}. Start areanet watch with --test PATH to give it some.`;
}

/** When the network was last drawn, and for which edition. */
let drawn = {time: 0};

function draw(view) {
  page.view = view;
  showTeaching(page);
  // A camera's every frame is answered, but the rest of the page is calmer and lighter at a stream's rate.
  const time = performance.now();
  if (drawn.edition === page.edition && time - drawn.time < 0.8 * STREAM) return;
  drawn = {time, edition: page.edition};
  say("empty", whyEmpty(view));
  $("empty").hidden = Boolean(view.frame);
  $("stage").hidden = !view.frame;
  $("neuron").hidden = !view.layer;
  $("curves").hidden = $("network").hidden = !view.curves;
  $("save").disabled = !view.curves || (page.model === "teach" && !view.classes);
  showControls(page);
  if (view.curves) drawCurves(view), drawDiagram(view, page);
  if (view.frame) drawStage(view, page);
  if (view.layer) drawNeuron(view.layer, page);
}

async function look() {
  const {edition, model} = page;
  const {teach, picture} = $("bench").hidden ? {} : lesson.next();
  const size = picture && [picture.width, picture.height];
  const view = await ask(model, {look: {...page.look, size, teach}}, picture?.data);
  if (view === undefined) {
    lesson.stop();
    // The command may have been started again, with another network.
    page.look = {};
    return RETRY;
  }
  if (edition !== page.edition) return 0;
  draw(view);
  return teach || sources.isMoving() ? LIVE : STREAM;
}

async function save() {
  const model = await ask(page.model, "save");
  if (!model) return;
  const link = Object.assign(element("a"), {href: URL.createObjectURL(model), download: "model.safetensors"});
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

$("to-watch").onclick = () => page.open("watch");
$("to-teach").onclick = () => page.open("teach");
$("own").onclick = () => page.open("watch", !page.isOwn);
$("save").onclick = save;
for (const setUp of [setUpControls, setUpDiagram, setUpStage, setUpTeaching, setUpTour]) setUp(page);
sources.setUp(page);

// A model that was taught by hand has no stream to watch.
const first = location.hash ? null : await ask("watch", {look: {}});
const isTaught = first?.takes_pictures && !first.frame;
page.open(location.hash === "#teach" || isTaught ? "teach" : "watch");
for (;;) {
  const began = performance.now();
  const pause = document.hidden ? STREAM : await look();
  await new Promise(wake => {
    page.wake = wake;
    setTimeout(wake, pause - (performance.now() - began));
  });
}
