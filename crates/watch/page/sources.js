// Where the user's own pictures come from: the pad, files or the camera.

import {notify} from "./api.js";
import {$, say} from "./dom.js";
import {pad} from "./pad.js";

/** The longest side that a file is sent with, and the most files that are held. */
const [LONGEST_SIDE, MOST_FILES] = [512, 200];

const pictures = {
  all: [],
  shown: 0,
  hint: () => pictures.all.length ? "" : "Drop pictures of one thing here",
  isMoving: () => false,
  count: () => pictures.all.length,

  async read(files) {
    const [all, failed] = [[], []];
    for (const file of [...files].slice(0, MOST_FILES)) {
      try {
        const whole = await createImageBitmap(file);
        const scale = Math.min(1, LONGEST_SIDE / Math.max(whole.width, whole.height));
        const [resizeWidth, resizeHeight] = [whole.width, whole.height].map(side => Math.max(1, Math.round(side * scale)));
        all.push(await createImageBitmap(whole, {resizeWidth, resizeHeight, resizeQuality: "high"}));
        whole.close();
      } catch {
        failed.push(file.name);
      }
    }
    if (files.length > MOST_FILES) notify(`Only the first ${MOST_FILES} pictures were taken.`);
    if (failed.length) notify(`This browser cannot read ${failed.slice(0, 3).join(", ")} as a picture.`);
    if (all.length) this.all = all, this.show(0);
  },

  show(index) {
    this.shown = index % this.all.length;
    this.draw($("picture"));
    say("next-picture", `Next (${this.shown + 1} of ${this.all.length})`);
  },

  draw(canvas, variation) {
    const picture = this.all[this.shown];
    const {width, height} = Object.assign(canvas, {width: picture.width, height: picture.height});
    const pen = canvas.getContext("2d");
    pen.drawImage(picture, 0, 0);
    if (!variation) return;
    // The picture itself fills the edges that its moved copy leaves.
    pen.setTransform(new DOMMatrix([width, 0, 0, height, width / 2, height / 2]).multiply(variation));
    pen.clearRect(-0.5, -0.5, 1, 1);
    pen.drawImage(picture, -0.5, -0.5, 1, 1);
  },
};

const camera = {
  problem: "",
  hint: () => camera.count() ? "" : camera.problem || "Waiting for the camera…",
  isMoving: () => camera.count() > 0,
  count: () => $("camera").srcObject?.active && $("camera").videoWidth ? 1 : 0,

  async start() {
    this.problem = "";
    try {
      const stream = await navigator.mediaDevices.getUserMedia({video: true});
      this.stop();
      $("camera").srcObject = stream;
      stream.getVideoTracks()[0].onended = () => this.problem = "The camera has stopped. Press Camera to try again.";
      // The user may have moved on while the browser asked.
      if (!isActive || source !== camera) this.stop();
    } catch ({name}) {
      this.problem = {
        NotAllowedError: "The camera was refused. Allow it in the browser's address bar and press Camera again, or draw or drop pictures instead.",
        NotFoundError: "No camera was found. Draw or drop pictures instead.",
      }[name] ?? "The camera cannot be started. Another program may be using it.";
    }
  },

  stop() {
    $("camera").srcObject?.getTracks().forEach(track => track.stop());
    $("camera").srcObject = null;
  },

  /** The square in the middle, which is what the page shows. */
  draw(canvas) {
    const {videoWidth: width, videoHeight: height} = $("camera");
    const side = Math.min(width, height);
    const pen = Object.assign(canvas, {width: 128, height: 128}).getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.drawImage($("camera"), (width - side) / 2, (height - side) / 2, side, side, 0, 0, 128, 128);
  },
};

const ALL = {pad, pictures, camera};
const canvas = new OffscreenCanvas(1, 1);
const pen = canvas.getContext("2d", {willReadFrequently: true});
let [source, isActive] = [pad, false];

/** A small random turn, stretch and shift, in units of the picture's side. */
function randomVariation() {
  const around = (middle, reach) => middle + reach * (2 * Math.random() - 1);
  const moved = new DOMMatrix().translate(around(0, 0.05), around(0, 0.05));
  return moved.rotate(around(0, 12)).scale(around(1, 0.14), around(1, 0.14));
}

export const sources = {
  isCamera: () => source === camera,
  isMoving: () => isActive && source.isMoving(),
  /** How many different pictures there are to take. */
  count: () => source.count(),

  setUp(page) {
    const use = chosen => {
      source = chosen;
      this.setActive(isActive);
      page.wake();
    };
    const read = async files => {
      if (!isActive) page.open(page.model, true);
      use(pictures);
      await pictures.read(files);
      page.refresh();
    };
    for (const name in ALL) $(`use-${name}`).onclick = () => use(ALL[name]);
    pad.setUp(() => page.wake());
    $("choose").onclick = () => $("files").click();
    $("files").onchange = () => read([...$("files").files]).then(() => $("files").value = "");
    $("next-picture").onclick = () => (pictures.show(pictures.shown + 1), page.refresh());
    document.ondragover = event => event.preventDefault();
    document.ondrop = event => {
      event.preventDefault();
      if (page.view?.takes_pictures && event.dataTransfer.files.length) read([...event.dataTransfer.files]);
    };
  },

  /** The camera is on only while it is in view. */
  setActive(active) {
    isActive = active;
    for (const name in ALL) $(`use-${name}`).ariaPressed = ALL[name] === source;
    for (const [id, owner] of [["pad", pad], ["clear", pad], ["picture", pictures], ["choose", pictures], ["camera", camera]]) {
      $(id).hidden = owner !== source;
    }
    if (!active || source !== camera) camera.stop();
    else if (!camera.count()) camera.start();
  },

  /** The present picture or, for a lesson, its view number `view`. Stills are varied after their first. */
  take(view) {
    say("source-hint", source.hint());
    $("next-picture").hidden = source !== pictures || source.count() < 2;
    if (!source.count()) return undefined;
    if (source === pictures && view !== undefined) pictures.show(view);
    source.draw(canvas, view >= source.count() ? randomVariation() : undefined);
    return pen.getImageData(0, 0, canvas.width, canvas.height);
  },
};
