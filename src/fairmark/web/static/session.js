// The visitor's token, and requests that carry it.
// A link has its token after the #, which a browser never sends. It moves from there to this tab's storage,
// so that it is not left in the address bar, or behind on a shared computer.

/** The server's own address, under any proxy's prefix. */
export const root = new URL("..", import.meta.url);
const KEY = `fairmark token ${root.pathname}`;
const inQuery = new URLSearchParams(location.search).get("token"); // `fairmark mark` has it there

export const token = () => inQuery ?? sessionStorage.getItem(KEY) ?? "";
export const keepToken = (value) => sessionStorage.setItem(KEY, value);
export const forgetToken = () => sessionStorage.removeItem(KEY);
export const linkFor = (value) => `${root}${inQuery ? "?" : "#"}token=${value}`;

export class Unreachable extends Error {
  message = "The server cannot be reached. Check your connection, and that it is still running.";
}

/** The error that it throws has the reply's `status`, and its other fields. */
async function checked(address, options, read) {
  let response, data;
  try {
    response = await fetch(address, options);
    // A proxy refuses a large upload in its own words.
    data = response.status === 413 && !response.headers.get("Content-Type")?.includes("json")
      ? { error: "This is larger than the server takes." }
      : await (response.ok ? read(response) : response.json());
  } catch {
    throw new Unreachable();
  }
  if (data.error) throw Object.assign(new Error(data.error), data, { status: response.status });
  return data;
}

export const fetchJson = (address, options) => checked(address, options, (response) => response.json());

/** A plain link could carry the token only in its address, which servers log. */
export async function saveAs(name, address, headers) {
  const href = URL.createObjectURL(await checked(address, { headers }, (response) => response.blob()));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
