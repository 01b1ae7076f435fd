// For the staff: the course's assignments, and how far the class is with one.

import { counted, fill, h, progressBar, route, table, withCode } from "../dom.js";
import { get } from "./api.js";
import { checkMessage, checksPill, checkTitle, latePill } from "./attempts.js";

const REFRESH_MS = 10000;

const markingPage = (name, part = "") => `mark/${encodeURIComponent(name)}/${part}`;
const troubleNotices = ({ troubles }) => troubles.map((trouble) => h("div.notice.zero", withCode(trouble)));
const dueText = ({ due }) => (due ? `Due ${due}` : "No due date");

function statePill({ isPublished, hasMarksOut }) {
  if (hasMarksOut) return h("span.pill.full", "Marks published");
  return isPublished ? h("span.pill.pending", "Taking work") : h("span.pill.blank", "Not published");
}

/** It is drawn again now and then, unless someone is using it. */
async function livePage(title, parts, draw) {
  const element = h("div.page");
  const reload = async () => fill(element, draw(await get("staff", ...parts)));
  await reload();
  const idle = () => !document.hidden && !element.contains(document.activeElement) && !element.querySelector("details[open]");
  const timer = setInterval(() => idle() && reload().catch(() => {}), REFRESH_MS);
  return { element, title, leave: () => clearInterval(timer) };
}

export const staffPage = () => livePage("Assignments", ["assignments"], (data) => {
  const rows = data.assignments.map((each) => h("a.entry.assignment", { href: route(each.name) },
    h("div", h("b", each.name), h("p.muted", `${dueText(each)} · ${each.handedIn} of ${each.students} handed in`)),
    h("span", each.regrades > 0 && h("span.pill.part", counted(each.regrades, "regrade")), " ", statePill(each))));
  const none = h("p.empty", withCode("Nothing has been released. Run `fairmark release ASSIGNMENT`."));
  return [h("h1", "Assignments"), troubleNotices(data), h("section.card.entries", rows.length ? rows : none)];
});

export const classPage = (name) => livePage(name, ["assignments", name], (data) => [
  h("header.head", h("a.muted", { href: "#/" }, "‹ All assignments"), h("div.row.middle", h("h1", name), statePill(data)), h("p.muted", `${dueText(data)}. `, nextStep(data))),
  troubleNotices(data),
  data.warnings.map((warning) => h("div.notice.part", withCode(warning))),
  h("section.card",
    h("div.row.middle.wrap",
      h("p.total", h("strong", data.handedIn.toLocaleString("en")), ` / ${data.students.toLocaleString("en")} handed in`),
      h("a.action", { href: markingPage(name) }, "Open the marking pages")),
    progressBar(data.handedIn, data.students, "Handed in"),
    data.regrades > 0 && h("div.notice.part", h("a", { href: markingPage(name, "#/attention") }, `${counted(data.regrades, "regrade request")} to answer`))),
  data.checks.length > 0 && checksCard(data.checks),
  studentsCard(data.rows),
]);

function nextStep({ name, isPublished, hasMarksOut }) {
  if (!isPublished) return withCode(`Students see it after \`fairmark publish ${name}\`.`);
  return !hasMarksOut && withCode(`Students see their marks after \`fairmark publish ${name} --marks\`.`);
}

function checksCard(checks) {
  const most = Math.max(...checks.map((check) => check.failing));
  const worst = checks.find((check) => check.failing === most); // later ones may only follow from it
  const rows = checks.map((check) => [
    [
      checkTitle(check, checks), " ",
      most > 0 && check === worst && h("span.pill.zero", "Most stuck"),
      check.failing > 0 && h("details", h("summary", "What they are told"),
        check.messages.map(([message, count]) => h("div.notice.zero", h("strong", counted(count, "attempt")), checkMessage(message)))),
    ],
    check.passed, check.failing, check.blank,
  ]);
  return h("section.card", h("h2", "Public checks"), h("p.muted", "By each student's or team's latest attempt."), table("tallies", ["Check", "Pass", "Fail", "Blank"], rows));
}

function studentsCard(rows) {
  const missingFirst = [...rows.filter((row) => !row.work), ...rows.filter((row) => row.work)];
  const cells = missingFirst.map(({ id, name, work, attempt }) => [
    [name, name !== id && h("span.muted", ` ${id}`)],
    work ? [h("span.muted", work.time || "Handed in"), " ", work.daysLate > 0 && latePill(work.daysLate)] : h("span.pill.blank", "Nothing yet"),
    attempt && checksPill(attempt),
  ]);
  return cells.length > 0 && h("section.card", h("h2", "Students"), table("files", ["Student", "Handed in", "Public checks"], cells));
}
