// The front page: progress by question and by marker.

import { change, get, post } from "./api.js";
import { button, counted, fill, form, h, number, progressBar, route, table, toast } from "./dom.js";
import { groupEntry, isWaiting } from "./forms.js";
import { linkFor } from "./session.js";

const REFRESH_MS = 15000;

export async function overviewPage() {
  const figures = h("div");
  const people = h("div");
  let first, undecided;

  async function reload({ quietly = false } = {}) {
    const { questions, groups, tokens, owner } = await get("overview");
    const written = questions.filter((question) => question.byHand);
    const tests = questions.filter((question) => !question.byHand && question.answers);
    first = written.find((question) => question.waiting && !question.dropped);
    undecided = groups.filter(isWaiting);
    fill(figures, undecided.length > 0 && formsCard(undecided), summary(questions, written, first), written.length > 0 && writtenCard(written), markersCard(questions), tests.length > 0 && testsCard(tests));
    if (!quietly) fill(people, tokens && addressesCard(tokens, owner, reload));
  }

  function start() {
    if (first) location.hash = route("question", first.key);
    else if (undecided.length) location.hash = route("form", undecided[0].id);
  }

  await reload();
  const idle = () => !document.hidden && !figures.contains(document.activeElement);
  const timer = setInterval(() => idle() && reload({ quietly: true }).catch(() => {}), REFRESH_MS);
  return {
    element: h("div.page", figures, people),
    keys: { Enter: start },
    reload,
    leave: () => clearInterval(timer),
  };
}

const sum = (rows, pick) => rows.reduce((total, row) => total + pick(row), 0);

function summary(questions, written, first) {
  const counting = written.filter((question) => !question.dropped);
  const [all, waiting] = [sum(counting, (each) => each.answers), sum(counting, (each) => each.waiting)];
  const absent = Math.max(0, ...questions.map((question) => question.without_notebook));
  const start = first && button("primary", waiting < all ? "Carry on marking" : "Start marking", () => (location.hash = route("question", first.key)), "Enter");
  let note = "Every written answer has a mark.";
  const steps = sum(counting, (each) => each.steps);
  if (waiting) note = `${counted(waiting, "answer")} to go${steps < waiting ? `, in ${counted(steps, "step")}: like answers are marked together` : ""}.`;
  if (!written.length) note = "This assignment has no written questions.";
  if (!questions.some((question) => question.graded)) note = "No work has been graded yet. It appears here as fairmark grade gets to it.";
  return h("section.card",
    h("div.row.middle", h("div", h("p.total", h("strong", (all - waiting).toLocaleString("en")), ` / ${all.toLocaleString("en")} marked`), h("p.muted", note)), start),
    progressBar(all - waiting, all),
    absent > 0 && h("p.muted", `${counted(absent, "submission")} with no readable notebook ${absent > 1 ? "are" : "is"} under `, h("a", { href: route("attention") }, "Needs a person"), "."));
}

const formsCard = (groups) => h("section.card.entries", h("h2", "Right values in another form"), groups.map(groupEntry));

const title = (question) => [
  question.notebook && h("span.muted", `${question.notebook}: `),
  h("a", { href: route("question", question.key), html: question.titleHtml }),
  question.dropped && [" ", h("span.pill.blank", "Dropped")],
];

const average = (score, points) => (score == null ? "–" : `${number(score)} / ${number(points)}`);

function writtenCard(questions) {
  const rows = questions.map((each) => [
    title(each),
    h("span.meter", progressBar(each.answers - each.waiting, each.answers), `${each.answers - each.waiting} of ${each.answers}`),
    average(each.average, each.points),
  ]);
  return h("section.card", h("h2", "Written questions"), table("figures", ["Question", "Marked", "Average"], rows));
}

function markersCard(questions) {
  const rows = questions.flatMap((question) => question.markers.map((marker) => ({ question, ...marker })));
  rows.sort((a, b) => a.name.localeCompare(b.name));
  const cells = rows.map(({ question, name, marked, average: own }, index) => [
    name !== rows[index - 1]?.name && h("b", name),
    title(question),
    marked,
    average(own, question.points),
    average(question.average, question.points),
  ]);
  return rows.length > 0 && h("section.card", h("h2", "By marker"), table("markers", ["Marker", "Question", "Marked", "Their average", "All markers"], cells));
}

function testsCard(questions) {
  const rows = questions.map((each) => [title(each), each.answers, each.waiting ? counted(each.steps, "group") : "–"]);
  return h("section.card",
    h("h2", "Code that lost marks"),
    h("p.muted", "The tests have scored these. Open one to comment, or to give credit, on all that go wrong in the same way."),
    table("figures", ["Test", "Answers", "Not looked at"], rows));
}

function addressesCard(tokens, owner, reload) {
  const name = h("input", { "aria-label": "A new marker's name", placeholder: "A new marker's name", required: true });
  const send = async (body) => (await change(() => post("markers", body)), reload());
  const rows = Object.entries(tokens).filter(([marker]) => marker !== owner).map(([marker, token]) => {
    const value = linkFor(token);
    const field = h("input.address", { readonly: true, value, type: "password", "aria-label": `The address for ${marker}` });
    const copy = async () => {
      field.type = "text";
      field.select();
      if (navigator.clipboard) await navigator.clipboard.writeText(value).then(() => toast(`Copied the address for ${marker}.`), () => {});
    };
    return h("div.fields", h("b.who", marker), field, button("", "Show and copy", copy), button("quiet", "Remove", () => send({ name: marker, remove: true })));
  });
  return h("section.card",
    h("h2", "Other markers"),
    h("p.muted", "Each has an address of their own, which shows every student's work. Removing a marker ends their access, and keeps their marks."),
    rows,
    form("fields", () => send({ name: name.value }), name, h("button", "Add marker")));
}
