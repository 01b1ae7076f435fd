// The one list of everything that needs a person, apart from answers to mark.

import { get } from "./api.js";
import { counted, h, route, withCode } from "./dom.js";
import { groupEntry, isWaiting } from "./forms.js";

const KINDS = {
  unreadable: ["zero", "Unreadable"],
  needs_review: ["part", "To check"],
  flagged: ["pending", "Flagged"],
  override: ["blank", "Test changed"],
  regrade: ["pending", "Regrade"],
  pending: ["part", "No score"],
};

export const concernLine = ({ kind, reason }) =>
  h("div.concern", h(`span.pill.${KINDS[kind][0]}`, KINDS[kind][1]), h("span", withCode(reason)));

/** Fetch the list, and show its length in the header. */
export async function countAttention() {
  const data = await get("attention");
  const count = data.students.length + data.groups.filter(isWaiting).length;
  Object.assign(document.getElementById("attention-count"), { textContent: count, hidden: !count });
  return data;
}

export async function attentionPage() {
  const { students, groups, toGrade, assignment, warnings } = await countAttention();
  const rows = students.map((student) =>
    h("a.entry", { href: route("student", student.id) }, h("b", student.label), h("div", student.concerns.map(concernLine))));
  rows.unshift(...groups.filter(isWaiting).map(groupEntry));
  const decided = groups.filter((group) => !isWaiting(group));
  const element = h("div.page",
    h("h1", "Needs a person"),
    h("p.muted", "Requests for a regrade, right values in another form, guessed repairs, flags, unreadable work, and scores that a person set before their test changed."),
    warnings.map((warning) => h("div.notice.part", withCode(warning))),
    toGrade > 0 && h("div.notice.pending", withCode(`${counted(toGrade, "submission")} must be graded again or for the first time. Run \`fairmark grade ${assignment}\`.`)),
    h("section.card.entries", rows.length ? rows : h("p.empty", "Nothing needs settling.")),
    decided.length > 0 && [h("h2", "Forms that have been decided"), h("section.card.entries", decided.map(groupEntry))]);
  return { element, keys: listKeys(element) };
}

/** Enter opens the first entry, and the arrows move through them. */
export function listKeys(element) {
  const step = (by) => () => {
    const entries = [...element.querySelectorAll(".entry")];
    entries[Math.max(0, entries.indexOf(document.activeElement) + by)]?.focus();
  };
  return { ArrowDown: step(1), ArrowUp: step(-1), Enter: () => element.querySelector(".entry")?.click() };
}
