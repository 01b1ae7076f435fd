// Talking to the server. Changes are sent one at a time and in order, and the header says whether they are saved.

import { fetchJson, saveAs, token, Unreachable } from "./session.js";

const RETRY_MS = 1000;

const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const tab = newId();

export const settings = { names: sessionStorage.getItem("names") === "yes" };

const headers = () => ({
  "X-Marker-Token": token(),
  "X-Tab": tab,
  "X-Show-Names": settings.names ? "yes" : "no",
  "Content-Type": "application/json",
});
const send = (path, options = {}) => fetchJson(`api/${path}`, { ...options, headers: headers() });

export const download = (name, query) => saveAs(name, `api/download?${new URLSearchParams(query)}`, headers());
export const get = (path, query = {}) => send(`${path}?${new URLSearchParams(query)}`);
export const post = (path, body = {}) => send(path, { method: "POST", body: JSON.stringify(body), keepalive: path === "hold" && !body.students.length });

let queue = Promise.resolve();
let unsaved = 0;
let typing = false;

export function showSaving(state, text) {
  const element = document.getElementById("saving");
  element.dataset.state = state;
  element.textContent = text;
}

/** A comment is being typed, and will be sent at the next pause. */
export function setTyping(now) {
  typing = now;
  if (now) showSaving("saving", "Saving…");
}

/**
 * Run `work`, which posts a change, once earlier changes are done. With `retry`, it is tried again until the
 * server is back. It must then send the same change, with the id that it is given, so that it is made once.
 */
export function change(work, { retry = false } = {}) {
  const request = newId();
  unsaved += 1;
  showSaving("saving", "Saving…");
  const done = queue.then(async () => {
    try {
      for (;;) {
        try {
          const result = await work(request);
          if (result?.conflict) showSaving("failed", "Not saved");
          else if (unsaved === 1 && !typing) showSaving("saved", "Saved");
          return result;
        } catch (error) {
          const again = retry && error instanceof Unreachable;
          showSaving("failed", again ? "Not saved: waiting for the server" : "Not saved");
          if (!again) throw error;
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    } finally {
      unsaved -= 1;
    }
  });
  queue = done.catch(() => {});
  return done;
}

export const allSaved = () => queue;
export const isSaving = () => unsaved > 0 || typing;

addEventListener("beforeunload", (event) => isSaving() && event.preventDefault());
