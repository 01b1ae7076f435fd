// The frame: signing in, and which page the address asks for.
// A page is an async function from the address's parts to {element, title, leave}.

import { button, fill, h, toast, withCode } from "../dom.js";
import { forgetToken, keepToken, root, token } from "../session.js";
import { get, post } from "./api.js";
import { assignmentPage, assignmentsPage } from "./assignments.js";
import { classPage, staffPage } from "./staff.js";

const STATE = `fairmark sign-in ${root.pathname}`;
const view = document.getElementById("view");
let me = null;
let page = {};
let visits = 0;

/** Take a link's token, or JupyterHub's code, out of the address. */
async function signInFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token") && !given.has("state")) return;
  history.replaceState(null, "", location.pathname);
  me = null;
  if (given.has("token")) return keepToken(given.get("token"));
  const begun = JSON.parse(sessionStorage.getItem(STATE));
  sessionStorage.removeItem(STATE);
  // Else a link from someone else could sign this student in as them.
  if (given.get("state") !== begun?.state || !given.has("code")) throw Object.assign(new Error("The sign-in was not finished."), { status: 401 });
  keepToken((await post(["sign-in"], { code: given.get("code") })).token);
  history.replaceState(null, "", location.pathname + begun.hash);
}

function goToHub(address) {
  const state = crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(STATE, JSON.stringify({ state, hash: location.hash }));
  location.href = `${address}&state=${state}`;
}

async function signedOutPage(message, { atOnce = false } = {}) {
  forgetToken();
  showWho(null);
  const { hub } = await get("sign-in");
  if (hub && atOnce) goToHub(hub);
  const way = hub
    ? h("div.fields", button("primary", "Sign in with JupyterHub", () => goToHub(hub)))
    : h("p.muted", "Your instructor sends each student a personal link. It signs you in until you close the tab.");
  return { element: h("div.page", h("section.card", h("h1", "Sign in"), message && h("p", message), way)), title: "Sign in" };
}

function showWho(who) {
  me = who;
  Object.assign(document.getElementById("me"), { textContent: who?.name, hidden: !who });
  document.getElementById("sign-out").hidden = !who;
  document.getElementById("course").textContent = who?.course ?? "Assignments";
}

async function askedPage() {
  try {
    await signInFromAddress();
    if (!token()) return await signedOutPage("", { atOnce: true });
    showWho(me ?? (await get("me")));
    const assignment = decodeURIComponent(location.hash.slice(2));
    const [list, one] = me.isStaff ? [staffPage, classPage] : [assignmentsPage, assignmentPage];
    return await (assignment ? one(assignment) : list());
  } catch (error) {
    if (error.status === 401) return signedOutPage(error.message);
    return { element: h("div.page", h("div.notice.zero", withCode(error.message)), h("a", { href: "#/" }, "All assignments")) };
  }
}

async function show(make) {
  const visit = ++visits;
  page.leave?.();
  const made = await make();
  if (visit !== visits) return made.leave?.();
  page = made;
  document.title = [page.title, me?.course].filter(Boolean).join(" · ");
  document.querySelector("dialog")?.remove();
  fill(view, page.element).focus();
  view.scrollTop = 0;
}

addEventListener("unhandledrejection", (event) => (event.preventDefault(), toast(event.reason.message, { error: true })));
addEventListener("hashchange", () => show(askedPage));
// A browser would open a file that is dropped beside its place, and leave the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
document.getElementById("sign-out").onclick = () => show(() => signedOutPage("You are signed out."));
show(askedPage);
