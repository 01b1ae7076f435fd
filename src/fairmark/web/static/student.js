// Finding a student, and their page: marks, what to settle, the files as handed in, and the history.

import { change, download, get, post } from "./api.js";
import { concernLine, countAttention, listKeys } from "./attention.js";
import { askToFlag, showNotebook } from "./dialogs.js";
import { button, counted, dialog, fill, form, h, number, numberField, onKey, readNumber, route, scorePill, signed, table, toast, withCode } from "./dom.js";

export async function studentsPage() {
  const field = h("input.search", { type: "search", "aria-label": "Find a student", placeholder: "A name, an id, an email or a pseudonym" });
  const results = h("section.card.entries");
  let latest;
  async function search() {
    const text = field.value;
    const { students, found } = await get("students", { text });
    if (text !== field.value) return;
    fill(results,
      students.map((student) => h("a.entry", { href: route("student", student.id) }, h("b", student.label))),
      found !== students.length && h("p.empty", `${found - students.length} more. Type to narrow the list.`),
      !found && h("p.empty", "No student matches."));
  }
  field.oninput = () => (latest = search());
  /** One match opens. Among several the marker chooses, as the page that opens may hide the name. */
  async function openFirst() {
    await latest;
    if (results.querySelectorAll(".entry").length === 1) keys.Enter();
    else keys.ArrowDown();
  }
  const element = h("div.page", h("h1", "Students"), form("fields", openFirst, field), results);
  const keys = listKeys(element);
  onKey(field, "ArrowDown", keys.ArrowDown);
  await search();
  return { element, keys, mounted: () => field.focus() };
}

export async function studentPage(id) {
  const element = h("div.page");
  element.oninput = (event) => (event.target.dataset.edited = "yes");
  let student;

  async function reload() {
    student = await get("student", { student: id });
    student.concerns = student.concerns.filter(({ kind }) => kind !== "regrade"); // a reply settles those
    const cards = [marksCard(student, actions), filesCard(student)];
    if (student.concerns.length) cards.reverse();
    fill(element, headCard(student, actions), regradeCard(student, actions), settleCard(student, actions), cards, historyCard(student));
  }

  const actions = {
    notebook: () => student.hasNotebook && showNotebook(student),
    flag: () => askToFlag(student, () => Promise.all([reload(), countAttention()])),
    /** Whether it works or not, the page then shows what is really stored. */
    async send(path, body) {
      const whole = { student: id, work: student.work, ...body };
      let failed = false;
      try {
        return await change((request) => post(path, { ...whole, request }), { retry: true });
      } catch (error) {
        failed = true;
        throw error;
      } finally {
        // A reply may be typed first, and sent after the mark has been changed.
        const typed = [...element.querySelectorAll(failed ? "input" : ".request input")].filter((field) => field.dataset.edited);
        await reload();
        for (const { ariaLabel, value } of typed) {
          const field = [...element.querySelectorAll("input")].find((each) => each.ariaLabel === ariaLabel);
          if (field) Object.assign(field, { value }).dataset.edited = "yes";
        }
        countAttention();
      }
    },
  };
  await reload();
  return { element, reload, keys: { w: actions.notebook, "!": actions.flag } };
}

function headCard(student, actions) {
  const graded = student.questions.length > 0;
  const facts = [
    student.handedIn && `Handed in ${student.handedIn}.`,
    student.variants.length > 0 && `Variant ${student.variants.join(" and ")}.`,
    student.latePenalty > 0 && `A late penalty of ${counted(student.latePenalty, "point")} is included.`,
    student.team.length > 0 && ["In a team with ", student.team.map((member, index) => [index > 0 && ", ", h("a", { href: route("student", member.id) }, member.label)]), "."],
  ].filter(Boolean);
  return h("section.card",
    h("div.row.middle.wrap",
      h("div", h("h1", student.label), h("p.muted", facts.map((fact) => [fact, " "]))),
      graded && h("p.total", h("strong", number(student.total)), ` / ${number(student.outOf)} `, h(`span.pill.${student.final ? "full" : "pending"}`, student.final ? "Final" : "Not final"))),
    student.waitingFor.map((concern) => h("div.notice.pending", withCode(concern.reason))),
    graded && h("div.fields", student.hasNotebook && button("", "Whole notebook", actions.notebook, "W"), !student.flagged && button("", "Flag", actions.flag, "!")));
}

function regradeCard(student, actions) {
  const requests = student.regrades.map((request) => {
    const index = student.questions.findIndex((question) => question.key === request.question);
    const question = student.questions[index];
    const text = h("input", { "aria-label": `Reply to the request of ${request.asked}`, placeholder: "Your reply, which the student sees", required: true });
    const reply = async () => (await actions.send("reply", { regrade: request.id, note: text.value }), toast("Replied. Press T for the list."));
    return h("div.request",
      h("div.row",
        question ? h("a", { href: route("question", question.key, student.owner, "alone"), html: question.titleHtml }) : h("code", request.question),
        question && scorePill(question.mark.score ?? question.mark.automatic, question.points)),
      h("p.muted", `Asked ${request.asked}`),
      h("p.message", request.reason),
      request.reply
        ? h("div.notice.full", h("strong", "The reply"), h("p.message", request.reply))
        : form("fields", reply, text, question && button("", "Change the mark", () => changeMark(student, question, actions, index)), h("button.primary", "Reply")));
  });
  const isWaiting = student.regrades.some((request) => !request.reply);
  return requests.length > 0 && h(`section.card.${isWaiting ? "settle" : ""}`, h("h2", "Regrade requests"), requests);
}

function settleCard(student, actions) {
  const notes = student.notes.filter((note) => !student.concerns.some((concern) => concern.reason.includes(note)));
  const noted = notes.length > 0 && h("ul.notes", notes.map((note) => h("li", withCode(note))));
  if (!student.concerns.length) return noted && h("section.card", h("h2", "Notes from grading"), noted);
  const counting = student.questions.filter((question) => !question.dropped);
  const unscored = counting.filter(({ mark }) => mark.score == null && mark.automatic == null).length;
  const earlier = student.questions.filter(({ mark }) => mark.lookAgain).length;
  const needsScores = unscored > 0 && (!student.hasNotebook || student.concerns.some(({ kind }) => kind === "unreadable"));
  const note = h("input", { "aria-label": "A note for the history", placeholder: "A note for the history (optional)" });
  const settle = async () => (await actions.send("settle", { note: note.value }), toast("Settled. Press T for the list."));
  const zeros = () => actions.send("zeros", { note: note.value });
  let advice = "Look at the work, and change any score below. Settling accepts the marks as they are.";
  if (earlier) advice = `${counted(earlier, "mark")} below ${earlier > 1 ? "were" : "was"} given before the work, its test or its points changed. Settling keeps ${earlier > 1 ? "them" : "it"}.`;
  if (needsScores) advice = `Open what was handed in, and give a score to the ${counted(unscored, "question")} without one. Or replace the file and grade it again.`;
  const overruled = counting.filter(({ byHand, mark }) => mark.lookAgain && !byHand && mark.automatic != null && mark.automatic !== mark.score);
  const sum = (part) => number(overruled.reduce((total, { mark }) => total + mark[part], 0));
  const useTests = overruled.length > 0 &&
    button("primary", `Use the tests' scores: ${sum("automatic")} in place of ${sum("score")}`, () => actions.send("tests", { note: note.value }));
  const onlyScores = student.concerns.every(({ kind }) => kind === "pending");
  return h("section.card.settle",
    h("h2", "Needs a person"), student.concerns.map(concernLine), noted,
    h("p.muted", onlyScores ? "Give it a score below." : advice),
    !onlyScores && (needsScores
      ? form("fields", zeros, note, h("button", `Give 0 to ${unscored === counting.length ? "every question" : "the rest"}`))
      : form("fields", settle, note, useTests, h(useTests ? "button" : "button.primary", earlier ? "Keep the marks, and settle" : "Settle"))));
}

function marksCard(student, actions) {
  if (!student.questions.length) return null;
  const rows = student.questions.map((question, index) => {
    const { mark } = question;
    const score = mark.score ?? mark.automatic;
    const title = student.hasNotebook ? h("a", { href: route("question", question.key, student.owner, "alone"), html: question.titleHtml }) : h("span", { html: question.titleHtml });
    const edit = button("quiet", score == null ? "Give a score" : "Change", () => changeMark(student, question, actions, index));
    edit.dataset.question = index;
    return [
      [title, question.dropped && [" ", h("span.pill.blank", "Dropped")], mark.lookAgain && [" ", h("span.pill.part", "Look again")], mark.comment && h("p.muted.message", mark.comment)],
      [scorePill(score, question.points), mark.extraCredit ? ` ${signed(mark.extraCredit)}` : ""],
      h("span.muted", { title: mark.score == null ? null : mark.when }, mark.score != null ? mark.who : score != null && "automatic"),
      edit,
    ];
  });
  const points = Object.assign(numberField("Points to add to the total; a minus sign deducts"), { value: student.adjustment || "", placeholder: "±0" });
  const reason = h("input", { "aria-label": "The reason for the adjustment", placeholder: "The reason, which the student sees", value: student.adjustmentReason });
  const adjust = () => actions.send("adjust", { points: readNumber(points.value) ?? 0, reason: reason.value });
  return h("section.card",
    h("h2", "Marks"),
    student.team.length > 0 && h("p.muted", "These are the team's, so a change reaches every member."),
    table("scores", ["Question", "Score", "By", ""], rows),
    h("h3.label", "Adjust this student's total alone"),
    student.adjustment !== 0 && h("p.muted", `Now ${signed(student.adjustment)}: ${student.adjustmentReason}`),
    form("fields.adjust", adjust, points, reason, h("button", "Adjust")));
}

function changeMark(student, question, actions, index) {
  const { mark } = question;
  const old = mark.score ?? mark.automatic;
  const score = Object.assign(numberField("Score"), { value: old == null ? "" : number(old) });
  const shown = score.value;
  const reason = h("input", { "aria-label": "Reason", placeholder: "Such as: regrade request upheld", required: old != null });
  const comment = h("textarea", { "aria-label": "Comment", rows: 3 }, mark.comment);
  const problem = h("div");
  async function save() {
    const same = score.value === shown;
    const body = { question: question.key, outOf: question.points, seen: { [student.owner]: question.version }, reason: reason.value };
    try {
      if (!same || mark.lookAgain) body.score = { given: same ? old : readNumber(score.value), keepsItems: true };
      if (comment.value !== mark.comment) body.comment = { text: comment.value };
      const [theirs] = (await actions.send("save", body)).conflict ?? [];
      if (theirs) {
        question.version = theirs.version;
        const now = theirs.mark.score == null ? "no mark" : `${number(theirs.mark.score)}, by ${theirs.mark.who}`;
        throw new Error(`Not saved: the mark or the work changed while you had it open. It now has ${now}. Save again to replace that.`);
      }
    } catch (error) {
      return fill(problem, h("div.notice.zero", { role: "alert" }, error.message));
    }
    element.close();
    (document.querySelector(`[data-question="${index + 1}"]`) ?? document.getElementById("view")).focus();
  }
  const element = dialog(old == null ? "Give a score" : "Change the mark", form("stacked", save,
    h("h3", { html: question.titleHtml }),
    h("label", h("span.label", `Score, out of ${number(question.points)}`), score),
    mark.ticked?.length > 0 && h("p.muted", "Its rubric items stay. The student sees any difference as an adjustment."),
    h("label", h("span.label", "Reason, for the history"), reason),
    question.takesComment && h("label", h("span.label", "Comment, for the student"), comment),
    problem, h("div.fields", h("button.primary", "Save"), mark.score != null && h("span.muted", "An empty score takes the person's mark away."))));
  score.select();
  score.focus();
}

function filesCard(student) {
  const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${number(bytes / 1e6)} MB`);
  const rows = student.files.map(({ index, name, bytes }) => {
    const query = { student: student.id, index };
    const view = async () => dialog(name, h("div.notebook", { html: (await get("file", query)).html }), { style: "large" });
    return [button("link", name, view), h("span.muted", size(bytes)), button("link", "Download", () => download(name.split("/").pop(), query))];
  });
  return rows.length > 0 && h("section.card", h("h2", "As handed in"), table("files", ["File", "Size", ""], rows), student.moreFiles > 0 && h("p.muted", `And ${student.moreFiles} more.`));
}

function historyCard({ history }) {
  const score = (value) => (value == null ? "–" : number(value));
  const rows = history.map((line) => [
    h("span.muted", line.when),
    line.question && h("code", line.question),
    (line.old != null || line.new != null) && `${score(line.old)} → ${score(line.new)}`,
    withCode(line.cause),
    line.who,
  ]);
  return rows.length > 0 && h("section.card", h("h2", "History"), table("history", ["When", "Question", "Score", "Why", "Who"], rows));
}
