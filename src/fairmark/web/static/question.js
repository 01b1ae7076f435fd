// Marking one question across the class.

import { get, isSaving, post } from "./api.js";
import { countAttention } from "./attention.js";
import { askToFlag, describeGroup, showAnswers, showNotebook } from "./dialogs.js";
import { button, counted, fill, h, number, progressBar, route, scorePill, toast } from "./dom.js";
import { MarkPanel } from "./mark_panel.js";
import { Turn } from "./turn.js";

const HOLD_MS = 8000;
const UPCOMING_KEPT_MS = 60000; // with no hold for this long, another marker may have been given it

export async function questionPage(key, student, alone) {
  const page = new QuestionPage(await get("question", { question: key }));
  await (student ? page.open(student, alone === "alone") : page.next());
  return page;
}

class QuestionPage {
  constructor(question) {
    Object.assign(this, { question, turn: null, at: 0, busy: false, behind: [], ahead: [], skipped: new Set() });
    this.panel = new MarkPanel(question, { next: () => this.next(), back: () => this.back(), sync: () => this.#sync({ rubricChanged: true }) });
    this.meter = h("span.meter");
    this.notices = h("div.notices");
    this.work = h("div.work");
    const title = h("h1", { html: question.titleHtml });
    const dropped = question.dropped && h("span.pill.blank", "Dropped: it counts for no one");
    const list = () => showAnswers(question, (id) => this.open(id));
    const asked = h("section.card.asked", { html: question.html, tabindex: 0, "aria-label": "The question" });
    this.reading = h("div.reading", asked, h("div.middle-column", this.notices, this.work));
    this.element = h("div.marking",
      h("div.bar", title, h("span.muted", counted(question.points, "point")), dropped, this.meter, button("quiet", "All answers", list, "L")),
      this.reading, this.panel.element);

    // A key pressed while the next answer loads is dropped: it must not mark an answer that nobody has seen.
    const onAnswer = {
      ...this.panel.keys,
      m: () => this.#copy(this.turn.similar.find((other) => other.mark.score != null && !other.mark.lookAgain)),
      w: () => showNotebook(this.member, question.key),
      d: () => (location.hash = route("student", this.member.id)),
      o: () => this.turn.members.length > 1 && this.open(this.member.id, true),
      "[": () => this.#showMember(-1),
      "]": () => this.#showMember(1),
      "!": () => askToFlag(this.member, countAttention),
    };
    const guarded = Object.entries(onAnswer).map(([name, action]) => [name, () => this.turn && !this.busy && action()]);
    const [next, back] = [() => this.next(), () => this.back()];
    this.keys = { ...Object.fromEntries(guarded), l: list, Enter: next, n: next, ArrowRight: next, p: back, ArrowLeft: back };
    this.timer = setInterval(() => document.hidden || this.#sync({ announce: true }).catch(() => {}), HOLD_MS);
  }

  get member() {
    return this.turn.members[this.at] ?? this.turn.members[0];
  }

  /** With the focus on the answer, the arrow keys and the space bar scroll a long one. */
  mounted() {
    this.work.querySelector(".open-answer")?.focus({ preventScroll: true });
  }

  flush() {
    this.panel.flush();
  }

  async leave() {
    clearInterval(this.timer);
    this.left = true;
    if (this.turn?.conflict) toast("Your last mark met a conflict, and was not saved. It is in that student's history.", { error: true });
    if (!document.hidden) await this.upcoming;
    return post("hold", { question: this.question.key, students: [] }).catch(() => {});
  }

  reload() {
    return this.turn ? this.#move(() => this.#fetch(this.#place())) : this.#move(() => this.#fetchNext());
  }

  afterUndo({ question, student }) {
    if (question && question !== this.question.key) return (location.hash = route("question", question, student));
    if (!question || !student || this.turn?.ids.includes(student)) return this.reload();
    return this.open(student);
  }

  open(student, alone = false) {
    return this.#move(() => this.#fetch({ student, alone }), this.behind);
  }

  back() {
    return this.behind.length && this.#move(() => this.#fetch(this.behind.pop()), this.ahead);
  }

  next() {
    if (this.finished) return this.finished();
    return this.#move(() => (this.ahead.length ? this.#fetch(this.ahead.pop()) : this.#fetchNext()), this.behind);
  }

  #place() {
    return { student: this.member.id, alone: this.turn.members.length === 1 };
  }

  async #fetch(place) {
    await this.upcoming;
    return post("open", { question: this.question.key, ...place });
  }

  #askNext(stillOpen = []) {
    return post("next", { question: this.question.key, after: this.turn?.ids.slice(0, 1), skipped: [...this.skipped], stillOpen });
  }

  async #fetchNext() {
    const { turn } = this;
    if (turn && !turn.isMarked) for (const id of turn.ids) this.skipped.add(id);
    const ready = await this.upcoming;
    if (!ready?.members.length || Date.now() - this.heldAt > UPCOMING_KEPT_MS) return this.#askNext();
    // It was fetched before the open answer had its mark, so what depends on that is brought up to date.
    const similar = ready.similar.map((other) => (turn.ids.includes(other.id) ? { ...other, mark: turn.mark } : other));
    const comments = [...new Set([...this.panel.comment.earlier, turn.mark.comment])].filter(Boolean);
    return { ...ready, similar, comments, rubric: this.panel.rubric.rubric };
  }

  /** Get the next answer while this one is being read, so that Enter shows it at once. */
  #prepareNext() {
    const { turn } = this;
    const prepare = async () => {
      const data = await this.#askNext(turn.ids);
      this.heldAt = Date.now();
      if (turn === this.turn) this.#showProgress(data.progress);
      return data;
    };
    this.upcoming = turn && Promise.resolve(this.upcoming).then(prepare).catch(() => null);
  }

  /** Leave this answer once it is saved, and note it on `trail`. A conflict must be decided first. */
  async #move(fetch, trail) {
    if (this.busy) return;
    this.busy = this.panel.element.inert = true;
    this.element.ariaBusy = "true";
    try {
      this.flush();
      if (this.panel.misread) return;
      if (this.turn && !(await this.turn.finish())) return this.notices.querySelector(".conflict")?.focus();
      const data = await fetch();
      if (trail && this.turn) trail.push(this.#place());
      this.#show(data);
    } finally {
      this.busy = this.panel.element.inert = false;
      this.element.ariaBusy = "false";
      this.panel.misread?.focus();
    }
  }

  #show(data) {
    this.at = 0;
    this.finished = null;
    const turn = (this.turn = data.members.length ? new Turn(this.question, data, () => turn === this.turn && this.#markChanged()) : null);
    this.#takeShared(data);
    this.panel.show(turn);
    const place = turn ? [turn.ids[0], ...(turn.members.length === 1 ? ["alone"] : [])] : [];
    if (!this.left && location.hash.startsWith(route("question", this.question.key))) history.replaceState(null, "", route("question", this.question.key, ...place));
    if (turn) this.#drawAnswer(turn.html);
    else this.#drawEnd(data);
    this.#drawNotices();
    this.work.parentElement.scrollTop = this.reading.scrollTop = 0;
    this.#prepareNext();
  }

  #showProgress(progress) {
    const done = progress.answers - progress.waiting;
    fill(this.meter, progressBar(done, progress.answers), `${done} of ${progress.answers} ${this.question.byHand ? "marked" : "looked at"}`);
  }

  #takeShared({ progress, rubric, comments }) {
    this.#showProgress(progress);
    this.panel.comment.setEarlier(comments);
    return this.panel.rubric.setRubric(rubric);
  }

  async #sync({ announce = false, rubricChanged = false } = {}) {
    const { turn } = this;
    if (this.busy || (announce && (isSaving() || !turn))) return;
    if (!turn) return this.reload();
    const upcoming = (await this.upcoming)?.members.map((member) => member.id);
    if (turn !== this.turn || this.busy) return;
    const lapsed = Date.now() - this.heldAt > UPCOMING_KEPT_MS;
    const data = await post("hold", { question: this.question.key, students: turn.ids, upcoming });
    if (turn !== this.turn || this.busy) return;
    const differs = this.#takeShared(data);
    if (differs && announce) toast("Another marker has changed the rubric.");
    if (differs || rubricChanged || lapsed) this.#prepareNext();
    else this.heldAt = Date.now();
    turn.refresh(data);
    this.panel.update();
  }

  #markChanged() {
    this.panel.update();
    this.#drawNotices();
  }

  async #showMember(step) {
    const { turn } = this;
    const at = (this.at + step + turn.members.length) % turn.members.length;
    const { html } = await get("answer", { question: this.question.key, student: turn.members[at].id });
    if (turn !== this.turn) return;
    this.at = at;
    this.#drawAnswer(html);
  }

  #copy(other) {
    if (other) this.turn.copyScore(other.mark, this.panel.rubric.rubric);
  }

  #drawAnswer(html) {
    const { turn, keys } = this;
    const size = turn.members.length;
    const group = size > 1 && h("div.group",
      h("span", h("b", describeGroup(turn, size)), ". One mark goes to all."),
      h("span.stepper", button("quiet", "", keys["["], "["), `${this.at + 1} of ${size}`, button("quiet", "", keys["]"], "]"), button("quiet", "Only this one", keys.o, "O")));
    group && group.querySelectorAll("button").forEach((each, index) => index < 2 && (each.ariaLabel = index ? "The group's next answer" : "The group's answer before"));
    const tools = h("span.tools", button("quiet", "Notebook", keys.w, "W"), button("quiet", "Student", keys.d, "D"), button("quiet", "Flag", keys["!"], "!"));
    const nearest = turn.similar.find((other) => other.mark.score != null && !other.mark.lookAgain);
    const similar = turn.similar.map((other) => {
      const marked = other.mark.score != null && !other.mark.lookAgain;
      return h("article.card",
        h("div.row.middle", button("link", other.identical ? "An identical answer" : other.label, () => this.open(other.id)), scorePill(marked ? other.mark.score : null, this.question.points)),
        h("div.brief", { html: other.html }),
        marked && button("", "Give the same mark", () => this.busy || this.#copy(other), other === nearest && "M"));
    });
    fill(this.work,
      h("article.card.open-answer", { "aria-label": "The answer", tabindex: -1 }, group, h("div.row.middle.wrap", h("h2.student", this.member.label), tools), h("div.answer-body", { html })),
      similar.length > 0 && h("div.beside", h("h3.label", "Similar answers"), h("div.similar", similar)));
    this.mounted();
  }

  #drawEnd({ progress, heldBy }) {
    const again = () => (this.skipped.clear(), (this.finished = null), this.next());
    const { following } = this.question;
    const onward = () => (location.hash = following ? route("question", following) : route());
    const skipped = progress.waiting > 0 && this.skipped.size > 0;
    this.finished = onward;
    fill(this.work, h("div.card.end",
      h("h2", progress.waiting ? `${counted(progress.waiting, "answer")} still without a mark` : "Every answer has been seen"),
      heldBy && h("p", `${heldBy} ${heldBy.includes(",") ? "have" : "has"} ${skipped ? "some of them" : progress.waiting > 1 ? "them" : "it"} open.`),
      progress.average != null && h("p.muted", `The average is ${number(progress.average)} out of ${number(this.question.points)}.`),
      progress.without_notebook > 0 && h("p.muted", "Work with no readable notebook is under ", h("a", { href: route("attention") }, "Needs a person"), "."),
      h("div.fields", progress.waiting > 0 && button("", skipped ? "Return to those you skipped" : "Look again", again), button("primary", following ? "Next question" : "All questions", onward, "Enter"))));
  }

  #drawNotices() {
    const { turn } = this;
    if (!turn) return fill(this.notices);
    const hadConflict = this.notices.querySelector(".conflict");
    const hadFocus = hadConflict?.contains(document.activeElement);
    fill(this.notices,
      turn.conflict && this.#conflict(turn),
      turn.heldBy && !turn.conflict && h("div.notice.part", `${turn.heldBy} has this answer open too.`),
      turn.mark.lookAgain && h("div.notice.part.row.middle",
        h("span", h("strong", "Look again. "), "The work, its test or its points have changed since this mark was given."),
        button("", "Keep the mark", this.keys.k, "K")));
    if (turn.conflict && !hadConflict) this.notices.firstChild.scrollIntoView({ block: "center" });
    if (turn.conflict && (!hadConflict || hadFocus) && !document.activeElement.matches("textarea")) this.notices.firstChild.focus();
  }

  #conflict(turn) {
    const [theirs] = turn.conflict;
    const whole = turn.conflict.length === turn.members.length;
    const rewritten = turn.conflict.some((other) => other.answer !== turn.members.find((member) => member.id === other.id).answer);
    const keep = async () => ((await turn.yield()) ? this.#drawAnswer(turn.html) : this.reload());
    const side = (label, mark) => h("div.side", h("h3.label", label), this.panel.describe(mark));
    const who = theirs.mark.score == null ? "Someone" : theirs.mark.who === "outside fairmark" ? "Someone in the formgrader" : theirs.mark.who;
    const what = whole ? "this answer" : `${turn.conflict.length} of this group`;
    return h("div.notice.zero.conflict", { role: "alert", tabindex: -1 },
      h("strong", "Not saved. "),
      rewritten ? `A new attempt replaced ${what} while you had it open.` : `${who} changed the mark for ${what} while you had it open${theirs.mark.when && ` (${theirs.mark.when})`}.`,
      h("div.sides", !rewritten && side("Theirs", theirs.mark), side("Yours", turn.mark)),
      h("div.fields",
        button("", !whole ? "Leave those, and save the rest" : rewritten ? "Show the new answer" : "Keep theirs", keep),
        !rewritten && button("", "Save mine instead", () => turn.overwrite())));
  }
}
