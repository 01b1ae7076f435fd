// A student's feedback, and their requests for a regrade.

import { fill, form, h, toast } from "../dom.js";
import { get, post } from "./api.js";

const LONGEST_REASON = 2000;

export async function marksSection({ name, total }) {
  const feedback = await get("assignments", name, "feedback");
  const pages = feedback.pages.map((html) => h("div.feedback", { html, onclick: jump }));
  const regrades = h("section.card");
  const draw = (data) => fill(regrades, regradeForm(name, data, async () => draw(await get("assignments", name, "feedback"))));
  draw(feedback);
  const notFinal = total == null && h("div.notice.pending", h("strong", "Your mark is not final yet. "), "What follows may change.");
  // Someone who has asked has come back for the reply.
  return [notFinal, feedback.regrades.length ? [regrades, pages] : [pages, regrades]];
}

/** The feedback's list of exercises links within the page, and here the address after # names the page. */
function jump(event) {
  const place = event.target.closest("a")?.getAttribute("href");
  if (!place?.startsWith("#")) return;
  event.preventDefault();
  const section = event.currentTarget.querySelector(`[id="${CSS.escape(place.slice(1))}"]`);
  if (section) Object.assign(section, { tabIndex: -1 }).focus();
  section?.scrollIntoView();
}

function regradeForm(name, { questions, regrades }, reload) {
  const options = questions.map(({ key, titleHtml }) => h("option", { value: key }, h("span", { html: titleHtml }).textContent));
  const question = h("select", { required: true }, h("option", { value: "" }, "Choose one"), options);
  const reason = h("textarea", { required: true, rows: 3, maxlength: LONGEST_REASON });
  async function ask() {
    await post(["assignments", name, "regrades"], { question: question.value, reason: reason.value });
    toast("Your request has been sent. The reply will be on this page.");
    await reload();
  }
  const earlier = regrades.map((request) => h("div.request",
    h("div.row", h("b", { html: request.titleHtml }), request.reply ? h("span.pill.full", "Answered") : h("span.pill.pending", "Waiting")),
    h("p.muted", `Asked ${request.asked}`),
    h("p.message", request.reason),
    request.reply && h("div.notice.pending", h("strong", "The reply"), h("p.message", request.reply))));
  const fields = form("stacked", ask,
    h("label", h("span.label", "Question"), question),
    h("label", h("span.label", "Why should it be marked again?"), reason),
    h("div.fields", h("button.primary", "Send the request")));
  return [h("h2", "Regrades"), earlier, h("details", h("summary", "Ask for a regrade of one question"), fields)];
}
