// One group of answers that have the right values in another form. A key decides it for all of them.

import { change, get, post } from "./api.js";
import { button, fill, form, h, number, numberField, readNumber, route, toast } from "./dom.js";

const TONES = { waiting: "pending", accepted: "full", refused: "zero" };

const outcomePill = ({ outcome }) => h(`span.pill.${TONES[outcome] ?? "part"}`, outcome[0].toUpperCase() + outcome.slice(1));

export const isWaiting = (group) => group.outcome === "waiting";

export const groupEntry = (group) =>
  h("a.entry", { href: route("form", group.id) }, h("b", { html: group.titleHtml }), h("div.concern", outcomePill(group), h("span", group.sentence)));

export async function formPage(id) {
  const element = h("div.page.form");
  const score = numberField("Part marks");
  let group;

  async function load(member = group?.member ?? 0) {
    group = await get("form", { group: id, member });
    score.value = "";
    const top = heading();
    // The test and the model answer go below, so that the two values are in view.
    const more = h("section.card", h("div.prose", [...top.querySelectorAll(".prose details:not(:first-child)")]));
    fill(element, top, sides(), more, decision());
  }

  const step = (by) => () => load((group.member + by + group.size) % group.size);

  async function next() {
    const waiting = (await get("forms")).groups.find((each) => isWaiting(each) && each.id !== id);
    location.hash = waiting ? route("form", waiting.id) : route("attention");
  }

  async function send(body) {
    try {
      await change(() => post("form", { group: id, seen: group.outcome, ...body }));
    } finally {
      await load();
      document.getElementById("view").focus();
    }
    toast(`${group.sentence}: ${group.outcome}.`);
  }

  const accept = () => send({ score: group.points });
  const refuse = () => send({ score: group.lowest });
  const half = () => send({ score: (group.points + group.lowest) / 2 });
  const reopen = () => !isWaiting(group) && send({ reopen: true });
  const typed = () => readNumber(score.value) !== null && send({ score: readNumber(score.value) });

  const heading = () =>
    h("section.card",
      h("div.row.middle", h("h1", group.sentence), outcomePill(group)),
      h("p.muted", h("b", { html: group.titleHtml }), " · Every value is right. Did the question ask for the solution's form?"),
      h("div.prose", { html: group.questionHtml }));

  const side = (title, shown, ...more) =>
    h("section.card",
      h("div.row.middle.wrap", h("h3.label", title), more),
      shown?.picture && h("img.plot", { src: shown.picture, alt: "A sketch of the plot's data" }),
      h("pre", { tabindex: 0 }, shown?.text ?? "Run `fairmark grade --force` to see this value."));

  function sides() {
    const [theirs, solution] = group.sides;
    const whose = h("a", { href: route("student", group.student.id) }, group.student.label);
    const steps = group.size > 1 && h("span.muted", button("quiet", "", step(-1), "["), ` ${group.member + 1} of ${group.size} `, button("quiet", "", step(1), "]"));
    const apart = group.byHand != null && h("span.pill.blank", `Marked apart: ${number(group.byHand)}`);
    return h("div.side-by-side", side("The solution", solution), side(whose, theirs, apart, steps));
  }

  const decision = () =>
    h("section.card.decision",
      form("fields", typed,
        button("primary", `Accept: ${number(group.points)}`, accept, "A"),
        button("", `Refuse: ${number(group.lowest)}`, refuse, "R"),
        button("", `Half: ${number((group.points + group.lowest) / 2)}`, half, "H"),
        h("label", "Or type a score ", h("kbd", "S"), " ", score),
        !isWaiting(group) && button("quiet", "Take back", reopen, "X"),
        button("quiet", "Next", next, "Enter")),
      h("p.muted", group.by && `Decided by ${group.by}. `, "A decision also holds for late work and regrades. To mark one student apart, open their page."));

  await load();
  const keys = { a: accept, r: refuse, h: half, s: () => score.focus(), x: reopen, "[": step(-1), "]": step(1), Enter: next, ArrowRight: next };
  return { element, keys, reload: () => load() };
}
