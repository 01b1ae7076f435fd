// A student's list of assignments, and the page of one.

import { button, counted, fill, h, number, route, scorePill } from "../dom.js";
import { download, get } from "./api.js";
import { attemptCard, attemptsCard, latePill } from "./attempts.js";
import { handInCard } from "./hand_in.js";
import { marksSection } from "./marks.js";

const dueText = ({ due, isExtended }) => (due ? `Due ${due}${isExtended ? ", with your extension" : ""}` : "No due date");
const freeDaysText = ({ freeDays, freeDaysLeft }) => freeDays > 0 && `You have ${freeDaysLeft} of ${counted(freeDays, "free late day")} left.`;

function statePill(assignment) {
  const { total, outOf, work, isOpen, daysLateNow } = assignment;
  if (total != null) return scorePill(total, outOf);
  if (work && !isOpen) return h("span.pill.pending", "Being marked");
  if (work) return work.daysLate ? latePill(work.daysLate) : h("span.pill.full", "Handed in");
  return isOpen && !daysLateNow ? h("span.pill.pending", "Open") : h("span.pill.zero", "Not handed in");
}

export async function assignmentsPage() {
  const data = await get("assignments");
  const rows = data.assignments.map((each) =>
    h("a.entry.assignment", { href: route(each.name) }, h("div", h("b", each.name), h("p.muted", dueText(each))), statePill(each)));
  const element = h("div.page",
    h("h1", "Your assignments"),
    h("p.muted", freeDaysText(data)),
    h("section.card.entries", rows.length ? rows : h("p.empty", "Nothing has been published yet.")));
  return { element, title: "Assignments" };
}

export async function assignmentPage(name) {
  let assignment = await get("assignments", name);
  const [head, history] = [h("header.head"), h("div")];
  const attempt = attemptCard(refresh);
  const handIn = assignment.isOpen && handInCard(name, () => assignment, (id) => Promise.all([attempt.show(id, { focus: true }), refresh()]));

  async function refresh() {
    assignment = await get("assignments", name);
    draw();
  }

  function draw() {
    const facts = [
      `${dueText(assignment)}.`,
      assignment.freeDaysSpent > 0 && `This work uses ${counted(assignment.freeDaysSpent, "free late day")}.`,
      freeDaysText(assignment),
      assignment.team.length > 0 && `You share your attempts with ${assignment.team.join(", ")}.`,
    ];
    fill(head, h("a.muted", { href: "#/" }, "‹ All assignments"),
      h("div.row.middle", h("h1", name), statePill(assignment)),
      h("p.muted", facts.filter(Boolean).join(" ")),
      notices(assignment));
    fill(history, attemptsCard(assignment, (id) => attempt.show(id, { focus: true })));
  }

  draw();
  const latest = assignment.attempts.find((each) => each.counts) ?? assignment.attempts.at(-1);
  const [marks] = await Promise.all([assignment.hasMarks && marksSection(assignment), latest && attempt.show(latest.id)]);
  const work = [handIn, attempt.element, history];
  const files = filesCard(assignment);
  const element = h("div.page", head, marks, assignment.isOpen && !latest ? [files, work] : [work, files]);
  return { element, title: name, leave: attempt.stop };
}

function notices({ isOpen, hasMarks, work, attempts, daysLateNow, percentADay, freeDays }) {
  if (!isOpen && !hasMarks) {
    return h("div.notice.pending", work ? "Your work is still being graded. Look again later." : "The marks are out, so no more work is taken. Ask your instructor.");
  }
  const cost = percentADay && `Each late day costs ${number(percentADay)}% of your mark${freeDays ? ", once your free days are used" : ""}.`;
  return [
    isOpen && daysLateNow > 0 && h("div.notice.part", h("strong", "The deadline has passed. "), `Work that you hand in now is ${counted(daysLateNow, "day")} late. `, cost || ""),
    work && !attempts.some((each) => each.counts) && h("div.notice.blank", `The work that counts reached your instructor in another way${work.time && `, on ${work.time}`}.`),
  ];
}

function filesCard({ name, oneFile }) {
  const single = (notebook) =>
    button("", oneFile.length > 1 ? `${notebook}.ipynb alone` : "One file, for Colab", () => download(`${notebook}.ipynb`, "assignments", name, "one-file", notebook));
  return h("section.card",
    h("h2", "Download the assignment"),
    oneFile.length > 0 && h("p.muted", "The folder is for your own computer. The one-file version has its data inside, and runs anywhere."),
    h("div.fields", button("", "The folder, as a zip", () => download(`${name}.zip`, "assignments", name, "folder")), oneFile.map(single)));
}
