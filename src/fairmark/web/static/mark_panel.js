// The panel in which a mark is given: rubric, adjustment or score, and comment.

import { CommentBox } from "./comment.js";
import { button, fill, h, key, number, numberField, onKey, readNumber, signed, tone } from "./dom.js";
import { RubricPanel } from "./rubric.js";

export class MarkPanel {
  constructor(question, { next, back, sync }) {
    this.question = question;
    this.rubric = new RubricPanel(question, { onToggle: (id) => this.#toggle(id), onChange: sync });
    this.comment = new CommentBox((text) => this.turn.setComment(text));
    this.comment.element.hidden = !question.takesComment;
    this.adjustment = this.#field("Adjustment", (value) => this.turn.addUp(this.#ticked(), value ?? 0));
    this.score = this.#field("Score", (given) => this.turn.setScore({ given }));
    this.adjustment.placeholder = "±0";
    this.total = h("p.total", { role: "status" });
    this.byline = h("p.muted.byline");

    const item = (index) => () => index < this.rubric.rubric.items.length && this.#toggle(this.rubric.rubric.items[index].id);
    this.keys = {
      ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 9].map((digit) => [digit, item(digit - 1)])),
      0: () => this.turn.setScore({ given: 0 }),
      f: () => this.#fullMarks(),
      x: () => this.turn.setScore({}),
      k: () => this.turn.mark.lookAgain && this.turn.copyScore(this.turn.mark, this.rubric.rubric),
      a: () => this.adjustment.focus(),
      s: () => this.score.focus(),
      c: () => this.comment.field.focus(),
      r: () => this.rubric.add(),
      e: () => this.rubric.toggleEditing(),
    };
    this.controls = h("div.controls",
      h("div.fields.quick", button("", "Full", this.keys.f, "F"), button("", "Zero", this.keys[0], "0"), button("", "Clear", this.keys.x, "X")),
      h("div.fields.numbers", h("label", "Adjust", key("A"), this.adjustment), h("label", "Score", key("S"), this.score)),
      this.comment.element);
    const backButton = Object.assign(button("", "←", back), { ariaLabel: "The answer before", title: "The answer before (←)" });
    this.element = h("aside.card.panel", { "aria-label": "The mark" },
      h("div.panel-body", this.rubric.element, this.controls),
      h("div.panel-foot", h("div", this.total, this.byline), backButton, button("primary", "Next", next, "Enter")));
  }

  /** `turn` is null when no answer is open. */
  show(turn) {
    if (this.element.contains(document.activeElement) && document.activeElement.matches("input, textarea")) document.activeElement.blur();
    this.turn = turn;
    this.controls.hidden = !turn;
    this.comment.show(turn?.mark.comment ?? "");
    this.update();
  }

  update() {
    const mark = this.turn?.mark;
    this.rubric.setTicked(mark?.ticked, mark?.ticked ? mark.typed : mark?.score);
    if (!mark) return fill(this.total), fill(this.byline);
    const { points, byHand } = this.question;
    const shown = mark.score ?? (byHand ? null : mark.automatic);
    this.comment.follow(mark.comment);
    this.#put(this.adjustment, mark.adjustment || "");
    this.#put(this.score, mark.score == null ? "" : number(mark.score));
    fill(this.total, h(`strong.${tone(shown, points)}`, shown == null ? "–" : number(shown)), ` / ${number(points)}`);
    const automatic = mark.automatic == null ? "No mark yet" : byHand ? `${number(mark.automatic)} until marked` : "The test's score";
    fill(this.byline, mark.score == null ? automatic : mark.who, mark.extraCredit ? `, ${signed(mark.extraCredit)} extra credit` : "");
    this.byline.title = mark.score == null ? "" : mark.when;
  }

  /** A field whose text is not a number. It keeps the text, to be corrected. */
  get misread() {
    return [this.adjustment, this.score].find((field) => field.ariaInvalid === "true");
  }

  flush() {
    this.comment.flush();
    for (const field of [this.adjustment, this.score]) field.blur();
  }

  /** A mark in a few lines, for comparing two. */
  describe(mark) {
    const items = this.rubric.rubric.items.filter((item) => mark.ticked?.includes(item.id));
    return [
      mark.typed != null && h("div.row", h("span", "Typed"), h("b", number(mark.typed))),
      mark.ticked ? items.map((item) => h("div.row", h("span.text", { html: item.html }), h("b", signed(item.points)))) : h("b", mark.score == null ? "No score" : `${number(mark.score)} / ${number(this.question.points)}`),
      mark.adjustment !== 0 && h("div.row", h("span", "Adjustment"), h("b", signed(mark.adjustment))),
      mark.comment && h("p.message", `“${mark.comment}”`),
    ];
  }

  #ticked() {
    return (this.turn.mark.ticked ?? []).filter((id) => this.rubric.rubric.items.some((item) => item.id === id));
  }

  #toggle(id) {
    if (!this.turn) return;
    const ticked = this.#ticked();
    this.turn.addUp(ticked.includes(id) ? ticked.filter((each) => each !== id) : [...ticked, id], this.turn.mark.adjustment);
  }

  /** By ticking every item that adds, if they come to just that, so that the student sees them. */
  #fullMarks() {
    const { start, items } = this.rubric.rubric;
    const adding = items.filter((item) => item.points > 0);
    const complete = Math.abs(adding.reduce((sum, item) => sum + item.points, 0) - this.question.points) < 1e-6;
    this.turn.setScore(start === "zero" && complete && adding.length ? { ticked: adding.map((item) => item.id) } : { given: this.question.points });
  }

  #field(label, save) {
    const field = numberField(label);
    field.onfocus = () => field.select();
    onKey(field, "Enter", () => field.blur());
    onKey(field, "Escape", () => (field.ariaInvalid === "true" && (field.value = field.dataset.shown), field.blur()));
    field.onblur = async () => {
      field.ariaInvalid = "false";
      if (field.value === field.dataset.shown) return;
      let value;
      try {
        value = readNumber(field.value);
      } catch (error) {
        field.ariaInvalid = "true";
        throw error;
      }
      field.value = field.dataset.shown;
      await save(value);
    };
    return field;
  }

  #put(field, value) {
    const beingTyped = document.activeElement === field && field.value !== field.dataset.shown;
    const isNew = field.dataset.shown !== String(value);
    field.dataset.shown = value;
    if (beingTyped || (field.ariaInvalid === "true" && !isNew)) return;
    field.ariaInvalid = "false";
    if (field.value !== String(value)) field.value = value;
  }
}
