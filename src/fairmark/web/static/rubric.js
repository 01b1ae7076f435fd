// The rubric: its items to tick, and the forms that change it.

import { change, post } from "./api.js";
import { button, counted, fill, form, h, key, number, numberField, onKey, readNumber, signed, toast } from "./dom.js";

const STARTS = { zero: "Start from 0, and add", full: "Start from full marks, and deduct", automatic: "Start from the test's score" };

export class RubricPanel {
  /** `onToggle` gets an item's id. `onChange` is called after this marker has changed the rubric. */
  constructor(question, { onToggle, onChange }) {
    Object.assign(this, { question, onToggle, onChange, editing: false, ticked: [] });
    this.list = h("div.items", { role: "group", "aria-label": "Rubric" });
    onKey(this.list, "Escape", () => this.editing && (document.activeElement.blur(), this.toggleEditing()));
    this.adding = h("div");
    this.editButton = button("quiet", "Edit", () => this.toggleEditing(), "E");
    const tools = h("span", button("quiet", "Add", () => this.add(), "R"), this.editButton);
    this.element = h("section", h("div.row.middle", h("h3.label", "Rubric"), tools), this.list, this.adding);
  }

  /** Returns whether it differs from the one that was shown. */
  setRubric(rubric) {
    const differs = JSON.stringify(rubric) !== JSON.stringify(this.rubric);
    this.rubric = rubric;
    if (differs && !this.editing) this.#draw();
    return differs;
  }

  setTicked(ticked) {
    this.ticked = ticked ?? [];
    for (const item of this.list.querySelectorAll(".item")) item.ariaPressed = this.ticked.includes(item.dataset.id);
  }

  toggleEditing() {
    this.editing = !this.editing;
    this.editButton.firstChild.textContent = this.editing ? "Done" : "Edit";
    this.#draw();
    this.list.querySelector(".number, select")?.focus();
  }

  add() {
    const { points, text } = this.#fields({ text: "" });
    const close = () => fill(this.adding);
    const submit = async () => {
      if (!text.value.trim()) return text.focus();
      await this.#send({ new: { text: text.value, points: readNumber(points.value) ?? 0 } });
      close();
    };
    const buttons = h("div.fields", h("button.primary", "Add item"), button("quiet", "Cancel", close, "Esc"));
    const element = form("item-form", submit, points, text, buttons);
    onKey(element, "Escape", close);
    fill(this.adding, element);
    points.focus();
  }

  #draw() {
    const { items, start } = this.rubric;
    const note = { zero: "", full: `Starts from ${number(this.question.points)}. `, automatic: "Starts from the test's score. " }[start];
    if (this.editing) fill(this.list, items.map((item) => this.#editor(item)), this.#startChooser(), h("p.muted", "Earlier marks follow each change."));
    else fill(this.list, items.map((item, index) => this.#item(item, index)), h("p.muted", note, items.length ? "Students see the items that you tick." : "No items yet. Add one, or give a score below."));
    this.setTicked(this.ticked);
  }

  #item(item, index) {
    const attributes = { type: "button", "data-id": item.id, onclick: () => this.onToggle(item.id), "aria-keyshortcuts": index < 9 && index + 1 };
    const style = item.points < 0 ? "zero" : item.points > 0 ? "full" : "blank";
    return h(`button.item.${style}`, attributes, key(index < 9 ? index + 1 : "·"), h("span.text", { html: item.html }), h("b", signed(item.points)));
  }

  #fields(item) {
    const points = Object.assign(numberField("Points; a minus sign deducts"), { value: item.points ?? "", placeholder: "±1" });
    const text = h("textarea", { rows: 2, "aria-label": "The item's text", placeholder: "What it is for" }, item.text);
    onKey(text, "Enter", () => text.form.requestSubmit());
    points.onfocus = () => points.select();
    return { points, text };
  }

  #editor(item) {
    const { points, text } = this.#fields(item);
    let old = item;
    const save = async () => {
      const wanted = { id: item.id, text: text.value.trim(), points: readNumber(points.value) ?? 0 };
      if (wanted.text === old.text && wanted.points === old.points) return;
      const before = old;
      old = wanted;
      await this.#send({ old: before, new: wanted }).catch((error) => {
        old = this.rubric.items.find((each) => each.id === item.id) ?? before;
        throw error;
      });
    };
    const remove = async () => (await this.#send({ old }), element.remove());
    const finish = async () => (await save(), this.editing && this.toggleEditing());
    const element = form("item-form", finish, points, text, h("button", { hidden: true }), button("quiet.delete", "Delete", remove));
    element.onchange = save;
    return element;
  }

  #startChooser() {
    const choices = Object.entries(STARTS).filter(([start]) => start !== "automatic" || !this.question.byHand);
    const options = choices.map(([value, label]) => h("option", { value, selected: value === this.rubric.start }, label));
    return h("select", { "aria-label": "Where the score starts", onchange: (event) => this.#send({ start: event.target.value }) }, options);
  }

  async #send(body) {
    try {
      const { changed, rubric } = await change(() => post("rubric", { question: this.question.key, ...body }));
      this.setRubric(rubric);
      if (changed) toast(`The rubric changed, and ${counted(changed, "mark")} with it. Press U to undo.`);
    } finally {
      this.onChange();
    }
  }
}
