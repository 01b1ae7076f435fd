// The comment: saved as it is typed, with a preview and the comments given earlier.

import { post, setTyping } from "./api.js";
import { fill, h, key, setHtml } from "./dom.js";

const PAUSE_MS = 700;
const MOST_OFFERED = 5;

export class CommentBox {
  constructor(onSave) {
    Object.assign(this, { onSave, earlier: [], timer: null });
    this.field = h("textarea", { id: "comment", rows: 2, placeholder: "For the student. It can have $maths$." });
    this.preview = h("div.preview", { hidden: true });
    this.offers = h("div.offers", { "aria-label": "Earlier comments" });
    this.element = h("section.comment-box", h("label.label", { for: "comment" }, "Comment", key("C")), this.field, this.offers, this.preview);
    this.field.oninput = () => this.#typed();
    this.field.onblur = () => this.flush();
    this.element.onkeydown = (event) => this.#move(event);
  }

  show(text) {
    clearTimeout(this.timer);
    this.timer = null;
    this.field.value = text;
    this.#offer();
    this.#preview();
  }

  /** Show a comment that came from elsewhere, as after a conflict, unless one is being typed. */
  follow(text) {
    const typing = this.timer !== null || document.activeElement === this.field;
    if (!typing && text.trim() !== this.field.value.trim()) this.show(text);
  }

  setEarlier(comments) {
    this.earlier = comments;
    if (!this.element.contains(document.activeElement)) this.#offer();
  }

  flush() {
    if (this.timer === null) return;
    clearTimeout(this.timer);
    this.timer = null;
    setTyping(false);
    this.onSave(this.field.value);
    this.#preview();
  }

  #typed() {
    setTyping(true);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), PAUSE_MS);
    this.#offer();
  }

  /** Earlier comments that have every word of the line being typed. Choosing one replaces that line. */
  #offer() {
    const lines = this.field.value.split("\n");
    const words = lines.at(-1).toLowerCase().split(/\s+/);
    const fits = (comment) => !this.field.value.includes(comment) && words.every((word) => comment.toLowerCase().includes(word));
    const use = (comment) => {
      this.field.value = [...lines.slice(0, -1), comment].join("\n");
      this.#typed();
      this.flush();
    };
    const offer = (comment) => h("button.offer", { type: "button", title: comment, onclick: () => use(comment) }, comment);
    fill(this.offers, this.earlier.filter(fits).slice(0, MOST_OFFERED).map(offer));
  }

  #move(event) {
    const stops = [this.field, ...this.offers.children];
    const inText = event.target === this.field && this.field.value.includes("\n", this.field.selectionStart);
    const next = stops[stops.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next || inText) return;
    event.preventDefault();
    next.focus();
  }

  async #preview() {
    const text = this.field.value;
    if (!text.trim()) return (this.preview.hidden = true);
    const { html } = await post("preview", { text }).catch(() => ({ html: "" }));
    if (text !== this.field.value) return;
    setHtml(this.preview, html);
    this.preview.hidden = !html;
  }
}
