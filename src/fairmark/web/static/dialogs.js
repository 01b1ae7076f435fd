// What opens over a page: a whole notebook, all answers to a question, and the reason for a flag.

import { change, get, post } from "./api.js";
import { button, counted, dialog, form, h, scorePill, table, toast } from "./dom.js";

export async function showNotebook(student, question = "") {
  const { html } = await get("notebook", { student: student.id, question });
  const element = dialog(`The notebook of ${student.label}`, h("div.notebook", { html }), { style: "large", closeKey: "w" });
  await Promise.allSettled([...element.querySelectorAll("img")].map((picture) => picture.decode()));
  element.querySelector(".cell.here")?.scrollIntoView({ block: "center" });
}

export function describeGroup({ kind, fixHtml }, size) {
  if (kind === "fix") return [`${size} answers have `, h("span", { html: fixHtml })];
  return { blank: counted(size, "blank answer"), behaviour: `${size} answers go wrong in the same way`, identical: `${size} identical answers` }[kind];
}

export async function showAnswers(question, open) {
  const { groups } = await get("answers", { question: question.key });
  const rows = groups.map((group) => [
    button("link", group.kind === "single" ? group.label : describeGroup(group, group.size), () => (element.close(), open(group.id))),
    h("span.excerpt", group.excerpt),
    group.mark.lookAgain ? h("span.pill.part", "Look again") : scorePill(group.mark.score ?? (question.byHand ? null : group.mark.automatic), question.points),
    h("span.muted", group.mark.score != null ? group.mark.who : group.heldBy && `${group.heldBy} has it open`),
  ]);
  const element = dialog("All answers", table("answers", ["Answer", "Begins", "Mark", "Marker"], rows), { style: "large", closeKey: "l" });
}

export function askToFlag(student, done = () => {}) {
  const note = h("input", { "aria-label": "Why it is flagged", placeholder: "Why? The student does not see this." });
  const flag = async () => {
    const body = { student: student.id, note: note.value };
    await change((request) => post("flag", { ...body, request }), { retry: true });
    element.close();
    toast(`Flagged ${student.label}.`);
    await done();
  };
  const content = [h("p", "Its marks are held back, and it is listed under “Needs a person”, until someone settles it."), form("fields", flag, note, h("button.primary", "Flag"))];
  const element = dialog(`Flag ${student.label}`, content);
  note.focus();
}
