// Choosing or dropping files, and sending them.

import { button, dialog, fill, h, withCode } from "../dom.js";
import { Unreachable } from "../session.js";
import { postForm } from "./api.js";

/** `current()` gives the assignment as last fetched. `done(id)` is called for each attempt that is kept. */
export function handInCard(name, current, done) {
  const input = h("input", { type: "file", multiple: true });
  const label = h("strong");
  const zone = h("label.drop", input, label, h("span.muted", `A notebook, several files, a folder or a zip, up to ${current().largestMb} MB`));
  const problem = h("div", { role: "alert" });
  let isSending = false;

  function setSending(now) {
    isSending = now;
    zone.ariaBusy = String(now);
    label.textContent = now ? "Sending…" : "Drop your work here, or choose files";
  }

  /** Each of `files` is a path and a File. */
  async function handIn(files) {
    if (isSending || !files.length) return;
    fill(problem);
    setSending(true);
    try {
      const size = files.reduce((total, [, file]) => total + file.size, 0);
      if (size > current().largestMb * 2 ** 20) throw new Error(`It is over ${current().largestMb} MB. Leave out the data that you were given, or clear the notebook's outputs.`);
      const receipt = await send(name, files, []);
      if (receipt) done(receipt.id);
    } catch (error) {
      const outcome = error instanceof Unreachable ? "No receipt came. " : "Not handed in. ";
      fill(problem, h("div.notice.zero", h("strong", outcome), withCode(error.message)));
      if (error.id) done(null);
    } finally {
      input.value = "";
      setSending(false);
    }
  }

  setSending(false);
  input.onchange = () => handIn([...input.files].map((file) => [file.name, file]));
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async (event) => {
    zone.classList.remove("over");
    await handIn(await dropped(event.dataTransfer));
  };
  return h("section.card", h("h2", "Hand in"), h("p.muted", "Hand in as often as you like. Your last attempt is the one that counts."), zone, problem);
}

/** The receipt, or null if the student thinks again. */
async function send(name, files, agreed) {
  const body = new FormData();
  body.append("ask", "yes");
  for (const warning of agreed) body.append("agreed", warning);
  for (const [path, file] of files) body.append("files", file, path);
  try {
    return await postForm(["assignments", name, "attempts"], body);
  } catch (error) {
    if (!error.warnings) throw error;
    return (await confirmed(error.message)) ? send(name, files, error.warnings) : null;
  }
}

function confirmed(warning) {
  return new Promise((resolve) => {
    const choices = h("div.fields", button("primary", "Do not hand it in", () => element.close()), button("", "Hand it in anyway", () => element.close("yes")));
    const element = dialog("Hand this in?", [h("p", warning), choices]);
    element.addEventListener("close", () => resolve(element.returnValue === "yes"));
    choices.firstChild.focus();
  });
}

async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...files].map((file) => [file.name, file]);
  // One folder stands for what is in it.
  return filesIn(entries.length === 1 ? await children(entries[0]) : entries, "");
}

async function filesIn(entries, folder) {
  const found = [];
  for (const entry of entries) {
    if (entry.isFile) found.push([folder + entry.name, await new Promise((resolve, reject) => entry.file(resolve, reject))]);
    else if (!entry.name.startsWith(".")) found.push(...(await filesIn(await children(entry), `${folder}${entry.name}/`)));
  }
  return found;
}

async function children(folder) {
  const reader = folder.createReader();
  const all = [];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return all;
    all.push(...some);
  }
}
