// Teaching by hand: the button that is held, and what the model says.

import {$, counted, element, percent, say} from "./dom.js";
import {sources} from "./sources.js";

/** A lesson has at least so many views, however briefly the button is pressed. */
const FEWEST_VIEWS = 48;

export const lesson = {
  name: undefined,
  views: 0,
  isHeld: false,
  /** Why it could not begin, or that it ended early. */
  problem: "",

  begin() {
    if (this.name) return;
    const name = $("name").value.trim();
    this.problem = !name ? "Type a name first." : sources.count() ? "" : "Show it something first: draw, drop a picture or turn on the camera.";
    if (!name) $("name").focus();
    if (!this.problem) Object.assign(this, {name, views: 0});
  },

  stop() {
    if (this.name && this.views < FEWEST_VIEWS) this.problem = `The lesson stopped after ${counted(this.views, "view")}. Teach it again, so that it has at least ${FEWEST_VIEWS}.`;
    Object.assign(this, {name: undefined, isHeld: false});
  },

  /** The next picture, and the name to teach it under. */
  next() {
    const isOver = !this.isHeld && this.views >= Math.max(FEWEST_VIEWS, sources.count());
    if (isOver || !sources.count()) this.stop();
    return {teach: this.name, picture: sources.take(this.name && this.views++)};
  },
};

export function setUpTeaching(page) {
  const hold = $("hold");
  const begin = isHeld => {
    lesson.begin();
    lesson.isHeld = isHeld;
    page.wake();
  };
  hold.onpointerdown = event => event.button === 0 && (hold.setPointerCapture(event.pointerId), begin(true));
  hold.onkeydown = event => [" ", "Enter"].includes(event.key) && (event.preventDefault(), begin(true));
  hold.onkeyup = event => (event.preventDefault(), lesson.isHeld = false);
  hold.onpointerup = hold.onpointercancel = hold.onblur = () => lesson.isHeld = false;
  // A screen reader clicks without pressing.
  hold.onclick = event => event.detail === 0 && begin(false);
  $("teaching").onsubmit = event => (event.preventDefault(), begin(false));
  $("name").oninput = () => lesson.problem = "";
  // A lesson must not run on into another source's pictures.
  $("source").addEventListener("pointerdown", () => lesson.stop());
  $("source").addEventListener("keydown", () => lesson.stop());
  document.addEventListener("drop", () => lesson.stop());
  $("forget").onclick = () => {
    if (!confirm("Forget everything that it was taught? A model that you saved stays as it is.")) return;
    lesson.stop();
    lesson.problem = "";
    page.look = {};
    page.send("restart");
  };
}

function verdict({classes, answer}, canTeach) {
  if (!classes) return ["nothing yet", "is-blank", `It knows nothing yet.${canTeach ? " Show it something, type a name, and hold the button." : ""}`];
  if (!answer) return ["…", "is-blank", "Show it something."];
  const surprise = answer.surprise === null ? "" : `Surprise ${answer.surprise.toFixed(2)}.`;
  if (answer.unknown) return ["unknown", "is-unknown", `It is like nothing that it knows. The nearest is ${answer.label}. ${surprise}`];
  const [, share] = answer.classes.find(([name]) => name === answer.label) ?? [];
  return [answer.label, "", classes > 1 && canTeach ? `${percent(share)} sure. ${surprise}` : surprise];
}

let listed;

export function showTeaching({view, model}) {
  const [text, className, note] = verdict(view, model === "teach");
  say("verdict", text);
  $("verdict").className = className;
  say("verdict-note", note);
  say("hold", lesson.name ? `Learning… ${lesson.views}` : "Hold to teach");
  $("hold").classList.toggle("is-held", Boolean(lesson.name));
  const advice = sources.isCamera() ? "Let the thing fill the picture, and turn it slowly for a few seconds." : "It varies your picture a little as it learns. More examples help.";
  say("lesson-hint", lesson.problem || advice);
  $("memory").hidden = !view.known?.length;
  if (JSON.stringify(view.known) === listed) return;
  listed = JSON.stringify(view.known);
  $("known").replaceChildren(...(view.known ?? []).map(([name, views]) => {
    const item = element("li");
    item.append(element("bdi", name), " ", element("small", views ? counted(views, "view") : ""));
    return item;
  }));
}
