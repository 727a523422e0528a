// Small helpers. Whatever a user named reaches the page as text, never as markup.

export const $ = id => document.getElementById(id);

export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

/** Leaves an unchanged text alone, so that a screen reader does not repeat it. */
export function say(target, text) {
  const node = typeof target === "string" ? $(target) : target;
  if (node.textContent !== text) node.textContent = text;
}

export const count = number => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share, places = 0) => `${(100 * share).toFixed(places)}%`;
export const bytes = base64 => Uint8ClampedArray.from(atob(base64), letter => letter.charCodeAt(0));

/** Makes `list` show `rows` of [name, share, value, class name], and keeps its bars so that they glide. */
export function bars(list, rows) {
  while (list.children.length > rows.length) list.lastChild.remove();
  rows.forEach(([name, share, value, className = ""], at) => {
    const row = list.children[at] ?? list.appendChild(element("li"));
    if (!row.firstChild) row.append(element("span"), element("output"), element("i"));
    say(row.children[0], name);
    say(row.children[1], value);
    row.children[1].ariaLive = "off";
    row.title = `${name}: ${value}`;
    row.className = className;
    row.style.setProperty("--share", Math.max(0, Math.min(1, share)));
  });
}
