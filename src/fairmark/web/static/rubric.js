// The rubric: its items to tick, and the forms that change it.

import { change, post } from "./api.js";
import { button, counted, fill, form, h, key, number, numberField, onKey, readNumber, signed, toast } from "./dom.js";

const STARTS = { zero: "Start from 0, and add", full: "Start from full marks, and deduct", automatic: "Start from the test's score" };

export class RubricPanel {
  /** `onToggle` gets an item's id. `onChange` is called after this marker has changed the rubric. */
  constructor(question, { onToggle, onChange }) {
    Object.assign(this, { question, onToggle, onChange, editing: false, ticked: [] });
    this.list = h("div.items", { role: "group", "aria-label": "Rubric" });
    onKey(this.list, "Escape", () => this.editing && this.#cancel());
    this.note = h("p.muted");
    this.adding = h("div");
    this.editButton = button("quiet", "Edit", () => this.toggleEditing(), "E");
    const tools = h("span", button("quiet", "Add", () => this.add(), "R"), this.editButton);
    this.element = h("section", h("div.row.middle", h("h3.label", "Rubric"), tools), this.list, this.adding);
  }

  /** Returns whether it differs from the one that was shown. */
  setRubric(rubric, { fromEditor = false } = {}) {
    const differs = JSON.stringify(rubric) !== JSON.stringify(this.rubric);
    this.rubric = rubric;
    if (differs && !(this.editing && fromEditor)) this.#draw();
    return differs;
  }

  /** `typed` is the score that the marker typed, if any, from which the items count. */
  setTicked(ticked, typed) {
    Object.assign(this, { ticked: ticked ?? [], typed });
    const { items = [], start } = this.rubric ?? {};
    const usual = { zero: "", full: `Starts from ${number(this.question.points)}. `, automatic: "Starts from the test's score. " }[start];
    const from = typed == null ? usual : `Starts from the typed ${number(typed)}, until you clear it. `;
    fill(this.note, from, items.length ? "Students see the items that you tick." : "No items yet. Add one, or give a score below.");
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

  /** Close the editor, without what has been typed in it and not yet saved. */
  #cancel() {
    for (const element of this.list.querySelectorAll("form")) element.onchange = null;
    document.activeElement.blur();
    this.toggleEditing();
  }

  #draw() {
    const { items } = this.rubric;
    // What is being typed was meant for the item as it was. It stays, and meets a conflict if that has changed.
    const typing = [...this.list.querySelectorAll("form")].find((element) => this.editing && element.isChanged());
    if (typing) return;
    if (this.editing) fill(this.list, items.map((item) => this.#editor(item)), this.#startChooser(), h("p.muted", "Earlier marks follow each change."));
    else fill(this.list, items.map((item, index) => this.#item(item, index)), this.note);
    this.setTicked(this.ticked, this.typed);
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
    let pointsSaved = points.value;
    const save = async () => {
      const wanted = { id: item.id, text: text.value.trim(), points: readNumber(points.value) ?? 0 };
      pointsSaved = points.value;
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
    element.isChanged = () => element.contains(document.activeElement) && (text.value.trim() !== old.text || points.value !== pointsSaved);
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
      this.setRubric(rubric, { fromEditor: Boolean(body.old || body.start) });
      if (changed) toast(`The rubric changed, and ${counted(changed, "mark")} with it. Press U to undo.`);
    } finally {
      this.onChange();
    }
  }
}
