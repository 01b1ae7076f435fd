// An attempt's receipt and public checks, and the list of attempts.

import { button, counted, fill, h, table, withCode } from "../dom.js";
import { Unreachable } from "../session.js";
import { download, get } from "./api.js";

const SOONEST_MS = 100;
const LATEST_MS = 10000;
const MS_FOR_EACH_IN_THE_QUEUE = 100;

export const latePill = (days) => h("span.pill.part", `${counted(days, "day")} late`);

export function checksPill({ problem, status, passed, checked }) {
  if (problem) return h("span.pill.zero", "Unreadable");
  if (status === "waiting") return h("span.pill.pending", "Checking…");
  return checked > 0 && h(`span.pill.${passed === checked ? "full" : passed ? "part" : "zero"}`, `${passed} of ${checked} pass`);
}

/** It shows one attempt at a time, and follows it until it is checked. Then it calls `onChecked`. */
export function attemptCard(onChecked) {
  const element = h("section.card.attempt", { hidden: true, tabindex: -1, "aria-live": "polite" });
  let timer, shown;

  function draw(attempt) {
    const news = JSON.stringify({ ...attempt, queue: 0 });
    if (news !== shown) fill(element, receipt(attempt), results(attempt)).hidden = false;
    shown = news;
  }

  async function follow(id, wait) {
    const own = timer;
    const attempt = await get("attempts", id).catch((error) => {
      if (!(error instanceof Unreachable)) throw error;
    });
    if (timer !== own) return;
    if (attempt) draw(attempt);
    if (attempt?.status === "checked") return onChecked();
    later(id, Math.max(wait * 1.3, (attempt?.queue ?? 0) * MS_FOR_EACH_IN_THE_QUEUE));
  }

  function later(id, wait) {
    const bounded = Math.min(wait, LATEST_MS);
    timer = setTimeout(() => follow(id, bounded), bounded);
  }

  function stop() {
    clearTimeout(timer);
    timer = null;
  }

  async function show(id, { focus = false } = {}) {
    if (!id) return;
    stop();
    const attempt = await get("attempts", id);
    draw(attempt);
    if (focus) element.focus();
    if (attempt.status === "waiting") later(id, SOONEST_MS);
  }

  return { element, show, stop };
}

function receipt(attempt) {
  const title = attempt.problem ? "Not accepted" : attempt.counts ? "Received" : "An earlier attempt";
  return [
    h("div.row.middle.wrap", h("h2", attempt.counts && h("span.tick", { "aria-hidden": "true" }, "✓ "), title), h("span", attempt.daysLate > 0 && latePill(attempt.daysLate), " ", checksPill(attempt))),
    h("p.muted", `${attempt.time} · receipt `, h("code", attempt.id), ` · ${attempt.files.join(", ")}`),
  ];
}

function results(attempt) {
  const { problem, status, checks, blank, errors, notes } = attempt;
  if (problem) return h("div.notice.zero", withCode(problem));
  const listed = (tone, title, items) => items.length > 0 && h(`div.notice.${tone}`, h("strong", title), h("ul", items));
  const lines = (texts) => texts.map((text) => h("li.message", withCode(text)));
  const noted = listed("blank", "Notes on your files", lines(notes));
  if (status === "waiting") {
    const why = attempt.isSlow ? "It takes longer to run than most, so its checks wait for a free place." : "The public checks are running.";
    return [noted, h("p", `Your work is safe, and you can close this page. ${why}`)];
  }
  return [
    noted,
    listed("part", "No answer yet", [...new Set(blank.map((each) => each.titleHtml))].map((html) => h("li", { html }))),
    listed("zero", "Cells that failed", lines(errors)),
    checks.length > 0 && [
      h("h3.label", "Public checks"),
      h("ul.results", checks.map(checkLine)),
      h("p.muted", "These are the checks in your notebook, run on the grading machine. Your mark comes from further tests."),
    ],
  ];
}

/** A cell's id is shown only where two checks have one title. */
export function checkTitle({ titleHtml, cell }, checks) {
  const isShared = checks.filter((each) => each.titleHtml === titleHtml).length > 1;
  return [h("span", { html: titleHtml }), isShared && [" ", h("code.muted", cell)]];
}

/** In a notebook, the lines that follow a verdict are indented. Here they wrap. */
export const checkMessage = (message) => h("p.message", withCode(message.replace(/^ {2}/gm, "")));

/** A pass has its words too, as some say only that an answer has the right form. */
function checkLine(check, _, checks) {
  const { passed, message } = check;
  return h(`li.${passed ? "full" : "zero"}`,
    h("b", { role: "img", "aria-label": passed ? "Passed" : "Failed" }, passed ? "✓" : "✗"),
    h("div", checkTitle(check, checks), message && h(passed ? "div.muted" : "div.notice.zero", checkMessage(message))));
}

export function attemptsCard({ name, attempts, team }, show) {
  const rows = attempts.map((attempt, index) => [
    [button("link", `${index + 1}. ${attempt.time}`, () => show(attempt.id)), team.length > 0 && h("p.muted", attempt.by)],
    [checksPill(attempt), " ", attempt.daysLate > 0 && latePill(attempt.daysLate), " ", attempt.counts && h("span.pill.pending", "Counts")],
    button("link", "Download", () => download(`${name}-attempt-${index + 1}.zip`, "attempts", attempt.id, "files")),
  ]);
  return rows.length > 0 && h("section.card", h("h2", "All attempts"), table("files", ["Received", "Public checks", ""], rows.reverse()));
}
