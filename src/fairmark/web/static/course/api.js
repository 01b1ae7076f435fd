// Talking to `fairmark serve`.

import { fetchJson, saveAs, token } from "../session.js";

const address = (parts) => `api/${parts.map(encodeURIComponent).join("/")}`;
const headers = () => ({ Authorization: `Bearer ${token()}` });

export const get = (...parts) => fetchJson(address(parts), { headers: headers() });
export const download = (name, ...parts) => saveAs(name, address(parts), headers());
export const postForm = (parts, body) => fetchJson(address(parts), { method: "POST", body, headers: headers() });

export const post = (parts, body) =>
  fetchJson(address(parts), { method: "POST", body: JSON.stringify(body), headers: { ...headers(), "Content-Type": "application/json" } });
