// Building elements. Text is always added as text. Only `html` takes markup, and only the server's sanitised kind.

/** h("button.quiet", {onclick}, "Undo"). Children that are false, null or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.className = classes.filter(Boolean).join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "html") setHtml(element, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  if (children.length) fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function setHtml(element, html) {
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a[href]")) link.target = "_blank";
}

/** Have a key, pressed by itself within an element, do `action` and nothing else. */
export function onKey(element, name, action) {
  element.addEventListener("keydown", (event) => {
    if (event.key !== name || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    event.preventDefault();
    action();
  });
}

export const key = (name) => h("kbd", { "aria-hidden": "true" }, name);

export function button(style, label, onclick, shortcut) {
  const attributes = { type: "button", onclick, "aria-keyshortcuts": shortcut };
  return h(`button.${style}`, attributes, label, shortcut && key(shortcut === "Enter" ? "↵" : shortcut));
}

export const form = (style, onsubmit, ...children) =>
  h(`form.${style}`, { onsubmit: (event) => (event.preventDefault(), onsubmit()) }, children);

export const numberField = (label) =>
  h("input.number", { "aria-label": label, autocomplete: "off", enterkeyhint: "done" });

/** Null for an empty field. A decimal comma and a fraction such as 1/3 are read too. */
export function readNumber(text) {
  if (!text.trim()) return null;
  const match = /^([-+]?(?:\d+\.?\d*|\.\d+))(?:\/([1-9]\d*))?$/.exec(text.trim().replace(",", ".").replace("−", "-"));
  if (!match) throw new Error(`“${text}” is not a number.`);
  return Number(match[1]) / Number(match[2] ?? 1);
}

export const number = (value) => String(Math.round(value * 100) / 100 || 0);
export const signed = (value) => (value < 0 ? "−" : value > 0 ? "+" : "") + number(Math.abs(value));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
export const tone = (score, points) => (score == null ? "pending" : score >= points ? "full" : score > 0 ? "part" : "zero");

export const scorePill = (score, points) =>
  h(`span.pill.${tone(score, points)}`, score == null ? "No mark" : `${number(score)} / ${number(points)}`);

export const progressBar = (done, all, label = "Marked") => h("progress", { value: done, max: all || 1, "aria-label": label });

export function table(style, headings, rows) {
  const head = h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))));
  return h("div.wide", h(`table.list.${style}`, head, body));
}

export const route = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

let toastTimer;
export function toast(message, { error = false } = {}) {
  const element = document.getElementById("toast");
  fill(element, withCode(message)).hidden = false;
  element.className = error ? "failed" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), error ? 9000 : 4000);
}

/** A modal dialog. Escape closes it, and so does `closeKey`. */
export function dialog(title, body, { style = "", closeKey } = {}) {
  document.querySelector("dialog")?.remove();
  const content = h("div.dialog-body", { tabindex: 0, autofocus: true }, body);
  const head = h("div.dialog-head", h("h2", title), button("quiet", "Close", () => element.close(), "Esc"));
  const element = h(`dialog.${style}`, { "aria-label": title }, head, content);
  element.onclose = () => element.remove();
  element.addEventListener("click", (event) => event.target === element && element.close());
  element.onkeydown = (event) => {
    if (event.key.toLowerCase() !== closeKey || event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    element.close();
  };
  document.body.append(element);
  element.showModal();
  return element;
}
