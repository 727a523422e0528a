// The idea in a few steps, each of which points at a part of the page.

import {$, say} from "./dom.js";

const STEPS = [
  {
    title: "A network that learns as it looks",
    text: "It sees one frame at a time, gives its answer, and only then learns from it. No error is sent backwards through it. Take the two-minute tour, or just click around.",
  },
  {
    title: "Each area minds its own patch",
    text: "The network is made of small groups of neurons, called areas. Each sees just one window of the frame. Click an area to see where it looks.",
    parts: ["part-frame", "part-layer"],
  },
  {
    title: "Neurons compete",
    text: "Every neuron has a small pattern, its kernel. The one that fits the window best wins. It and its closest rivals are passed on, and the rest stay silent.",
    parts: ["part-area"],
    action: ["Slow down", page => page.send({pace: 1})],
  },
  {
    title: "Only the winner learns",
    text: "It moves its kernel a little towards what it saw, and that is the whole rule. Kernels start blank, and turn into the strokes and edges that occur most. Click a neuron to see what it wins.",
    parts: ["part-area", "neuron"],
    action: ["See it start", page => page.send("restart").then(() => page.send({pace: 10}))],
  },
  {
    title: "The label reads the winners",
    text: "It has a neuron for each class, which learns whose wins speak for that class. By default, it is the only part that is told the right answers.",
    parts: ["part-answer", "curves"],
    action: ["Speed up", page => page.send({pace: 1000})],
  },
  {
    title: "Now interfere",
    text: "Raise expectation, and the guess flows back down to sway the contests. Prune, and see how many connections it can spare. Then teach a fresh network something of your own.",
    parts: ["dials"],
    action: ["Teach it", page => page.open("teach")],
  },
];

const TEACHING = {
  title: "Teach it something of your own",
  text: "Show it a thing, type a name, and hold the button. Then teach another. It keeps the earlier ones, and says “unknown” for what it has never seen. No picture leaves this computer.",
};

let at = 0;

export function setUpTour(page) {
  const go = step => {
    at = (at + step) % STEPS.length;
    showTour(page);
    $(STEPS[at].parts?.[0])?.scrollIntoView({block: "nearest"});
  };
  $("tour-next").onclick = () => go(1);
  $("tour-back").onclick = () => go(-1);
  $("tour-act").onclick = () => STEPS[at].action[1](page);
}

export function showTour(page) {
  const isTeaching = page.model === "teach";
  const {title, text, parts = [], action} = isTeaching ? TEACHING : STEPS[at];
  say("tour-title", title);
  say("tour-text", text);
  say("tour-act", action?.[0] ?? "");
  say("tour-next", at === 0 ? "Take the tour" : at + 1 < STEPS.length ? "Next" : "Done");
  $("tour-act").hidden = !action || (at > 2 && at < 5 && page.view?.status.can_restart === false);
  $("tour-next").hidden = isTeaching;
  $("tour-back").hidden = isTeaching || at === 0;
  document.querySelectorAll(".is-toured").forEach(part => part.classList.remove("is-toured"));
  parts.forEach(id => $(id).classList.add("is-toured"));
}
