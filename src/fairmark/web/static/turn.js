// The answer, or group of answers, that a marker has open: its mark, and saving it.

import { allSaved, change, post, showSaving } from "./api.js";

export class Turn {
  /** `question` has its key and its points. `data` is the server's reply to "next" or "open". `onChange` is called whenever the mark changes. */
  constructor(question, data, onChange) {
    Object.assign(this, data, { question, onChange });
    this.saved = this.mark;
    this.unsent = {}; // the score and the comment, as far as the server has yet to accept them
    this.conflict = null;
    this.refusals = 0;
  }

  get ids() {
    return this.members.map((member) => member.id);
  }

  get isMarked() {
    return this.mark.score != null && !this.mark.lookAgain;
  }

  /** With `ticked`, a `given` score is the start to which they are added. */
  setScore({ given = null, ticked = null, adjustment = 0 }) {
    if (ticked && !ticked.length && !adjustment) ticked = null;
    this.mark = { ...this.mark, ticked, adjustment, typed: ticked && given, lookAgain: false, score: ticked ? this.mark.score : given };
    return this.#save({ score: { given, ticked, adjustment } });
  }

  /** Change the items or the adjustment. They count from the score that was typed, if there is one. */
  addUp(ticked, adjustment) {
    return this.setScore({ given: this.mark.ticked ? this.mark.typed : this.mark.score, ticked, adjustment });
  }

  /** The same score as another mark's, made in the same way. */
  copyScore({ score, typed, ticked, adjustment }, rubric) {
    const live = ticked?.filter((id) => rubric.items.some((item) => item.id === id));
    return this.setScore(live?.length || adjustment ? { given: typed, ticked: live, adjustment } : { given: score });
  }

  setComment(text) {
    this.mark = { ...this.mark, comment: text };
    return this.#save({ comment: { text } });
  }

  /** Take up a score that followed a changed rubric. Any other change waits, to be shown as a conflict. */
  refresh({ members, mark }) {
    const same = members[0]?.id === this.members[0].id && members[0].version === this.members[0].version;
    if (same && !Object.keys(this.unsent).length) this.saved = this.mark = mark;
  }

  /** Resolves to whether all that was entered is now saved, so that the marker may move on. */
  async finish() {
    const { refusals } = this;
    await allSaved();
    if (this.conflict || this.refusals > refusals) return false;
    if (this.unsent.comment) await this.#save({});
    return !this.conflict;
  }

  /** After a conflict, save this marker's mark over the other. */
  overwrite() {
    this.members = this.members.map((member) => this.conflict.find((other) => other.id === member.id) ?? member);
    this.conflict = null;
    return this.#save({});
  }

  /** After a conflict, leave the changed ones as they are. False if that is all of them. */
  async yield() {
    const rest = this.members.filter((member) => !this.conflict.some((other) => other.id === member.id));
    this.conflict = null;
    if (!rest.length) return showSaving("", ""), false;
    this.members = rest;
    await this.#save({});
    return true;
  }

  #save(parts) {
    this.unsent = { ...this.unsent, ...parts };
    this.onChange();
    let sent; // fixed when it is first sent, as the server knows a change that comes again by its id alone
    const send = (request) => this.#send((sent ??= { ...this.unsent }), request);
    return change(send, { retry: true }).then(this.onChange, (error) => {
      // A refused score must not stay on the screen. A refused comment does, so that its text is not lost.
      this.mark = { ...this.saved, comment: this.mark.comment };
      delete this.unsent.score;
      this.refusals += 1;
      this.onChange();
      throw error;
    });
  }

  /** It is sent even during a conflict, so that the history has all that was typed. */
  async #send(sent, request) {
    if (!Object.keys(sent).length) return {};
    const seen = Object.fromEntries(this.members.map((member) => [member.id, member.version]));
    const reply = await post("save", { question: this.question.key, outOf: this.question.points, request, seen, ...sent });
    this.conflict = reply.conflict ?? null;
    if (reply.conflict) return reply;
    const now = new Map(reply.members.map((member) => [member.id, member]));
    this.members = this.members.map((member) => now.get(member.id));
    for (const part in sent) if (this.unsent[part] === sent[part]) delete this.unsent[part];
    // There is no mark in the reply if another marker has changed it already.
    this.saved = reply.mark ?? this.mark;
    if (!Object.keys(this.unsent).length) this.mark = this.saved;
    return reply;
  }
}
