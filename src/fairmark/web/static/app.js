// The frame: which page the address asks for, the keys, and the header's buttons.
// A page is an async function from the address's parts to {element, keys, flush, leave, reload, mounted}.

import { allSaved, change, get, post, settings } from "./api.js";
import { attentionPage, countAttention } from "./attention.js";
import { dialog, fill, h, key, route, toast, withCode } from "./dom.js";
import { formPage } from "./forms.js";
import { overviewPage } from "./overview.js";
import { questionPage } from "./question.js";
import { studentPage, studentsPage } from "./student.js";

const PAGES = { overview: overviewPage, question: questionPage, form: formPage, attention: attentionPage, students: studentsPage, student: studentPage };
const COUNT_AFTER_MS = 1500;
const HELP = {
  Marking: [
    ["1 … 9", "Tick or untick a rubric item"], ["F", "Full marks"], ["0", "No marks"],
    ["M", "The same mark as the similar answer"], ["A", "Adjust the rubric's score"], ["S", "Type a score"],
    ["C", "Comment; ↓ reaches earlier comments"], ["K", "Keep a mark that needs a second look"],
    ["X", "Take the mark away"], ["R", "Add a rubric item"], ["E", "Edit the rubric"], ["!", "Flag the submission"],
  ],
  "Another form": [
    ["A", "Accept the group"], ["R", "Refuse it"], ["H", "Give it half"], ["S", "Type its score"], ["X", "Take the decision back"],
  ],
  Moving: [
    ["↵ or →", "The next answer; Ctrl+↵ from a comment"], ["←", "The answer before"], ["[ and ]", "Through a group's answers"],
    ["O", "Mark this one apart from its group"], ["W", "The whole notebook"], ["L", "All answers to this question"],
    ["D", "This student's marks, files and history"],
  ],
  Anywhere: [
    ["U", "Undo"], ["I", "Show or hide names"], ["Q", "Questions"], ["T", "Needs a person"], ["/", "Find a student"],
    ["Esc", "Leave a field, or close this"],
  ],
};

const view = document.getElementById("view");
let page = {};
let visits = 0;

async function show() {
  const visit = ++visits;
  const left = page;
  page = {};
  left.flush?.();
  await allSaved();
  await left.leave?.();
  const [first, ...parts] = location.hash.slice(2).split("/").map(decodeURIComponent);
  const name = Object.hasOwn(PAGES, first) ? first : "overview";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.page.split(" ").includes(name) ? "page" : null;
  }
  view.ariaBusy = "true";
  const made = await PAGES[name](...parts).catch((error) => ({
    element: h("div.page", h("div.notice.zero", withCode(error.message))),
  }));
  if (visit !== visits) return made.leave?.();
  page = made;
  view.ariaBusy = "false";
  document.querySelector("dialog")?.remove();
  fill(view, page.element).focus();
  page.mounted?.();
}

const go = (...parts) => (location.hash = route(...parts));

async function reload() {
  page.flush?.();
  await allSaved();
  await (page.reload ? page.reload() : show());
}

async function undo() {
  page.flush?.();
  const undone = await change(() => post("undo"));
  toast(undone.message);
  await (page.afterUndo ? page.afterUndo(undone) : reload());
}

function showNames(shown) {
  settings.names = shown;
  sessionStorage.setItem("names", shown ? "yes" : "no");
  document.getElementById("names").textContent = shown ? "Hide names" : "Show names";
}

function help() {
  const part = ([title, rows]) =>
    h("section", h("h3.label", title), h("dl", rows.map(([name, meaning]) => [h("dt", key(name)), h("dd", meaning)])));
  dialog("Keys", h("div.help", Object.entries(HELP).map(part)), { closeKey: "?" });
}

const toggleNames = () => (showNames(!settings.names), reload());
const KEYS = { u: undo, i: toggleNames, "?": help, q: () => go(), t: () => go("attention"), "/": () => go("students") };

addEventListener("keydown", (event) => {
  const { target } = event;
  const name = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
  const control = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
  let action;
  if (control && name === "Enter") action = page.keys?.Enter;
  else if (target.matches("input, textarea, select")) action = name === "Escape" && (() => target.blur());
  else if (control) action = name === "z" && !event.shiftKey && undo;
  else if (name === "Enter" && target.matches("a, button, summary")) return;
  else if (!event.altKey || event.getModifierState("AltGraph") || name.length === 1 && !/\w/.test(name)) {
    // The code stands in for a digit on keyboards, such as the French one, whose digits need Shift.
    action = page.keys?.[name] ?? KEYS[name] ?? (!event.shiftKey && page.keys?.[/^Digit(\d)$/.exec(event.code)?.[1]]);
  }
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

// After a click or a tap, Enter should lead to the next answer, and not press that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button, summary")?.blur());
addEventListener("unhandledrejection", (event) => (event.preventDefault(), toast(event.reason.message, { error: true })));
addEventListener("error", (event) => toast(event.error?.message ?? event.message, { error: true }));
addEventListener("hashchange", show);
addEventListener("pagehide", () => page.leave?.());
document.getElementById("undo").onclick = undo;
document.getElementById("names").onclick = toggleNames;
document.getElementById("help").onclick = help;
showNames(settings.names);
get("marker").then(({ name }) => (document.getElementById("me").textContent = name), () => {});
// The count looks at every submission, so it waits until the first answer has had time to load.
show().then(() => setTimeout(() => countAttention().catch(() => {}), COUNT_AFTER_MS));
