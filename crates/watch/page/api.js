// Requests to the command, and the notice of what went wrong.

import {$, say} from "./dom.js";

const LOST = "The connection to areanet is lost. If the command has ended, start it again and open " +
  "the new address that it prints. Until then, this page keeps trying.";
const token = new URLSearchParams(location.search).get("token") ?? "";
let fading;

/** Shows `text` for a while or, if it `lasts`, until the next reply. */
export function notify(text, lasts = false) {
  say("notice", text);
  $("notice").hidden = !text;
  document.body.classList.toggle("is-lost", lasts);
  clearTimeout(fading);
  if (text && !lasts) fading = setTimeout(notify, 6000, "");
}

/** The reply of the model "watch" or "teach", or nothing once the user has been told why not. */
export async function ask(model, command, pixels) {
  const body = await new Blob([JSON.stringify(command), "\n", pixels ?? ""]).arrayBuffer();
  try {
    const reply = await fetch(`${model}?token=${encodeURIComponent(token)}`, {method: "POST", body});
    if (!reply.ok) {
      const text = await reply.text();
      return notify(text[0].toUpperCase() + text.slice(1), reply.status === 401);
    }
    if (document.body.classList.contains("is-lost")) notify("");
    return await (command === "save" ? reply.blob() : reply.json());
  } catch {
    notify(LOST, true);
  }
}
