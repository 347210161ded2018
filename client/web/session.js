/** What lasts as long as the tab, and the dialog that stands in for a viewer that cannot go on. */

import { parseLink } from "./link.js";

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
const field = /** @type {HTMLInputElement} */ (form.querySelector("input"));

/** @param {string} name */
export function recall(name) {
  try {
    return sessionStorage.getItem(name) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  try {
    if (recall(name) !== value) sessionStorage.setItem(name, value);
  } catch {
    // A browser that blocks storage needs the link again after a reload.
  }
}

/** A % that begins no escape came with the copying. @param {string} link */
function tokenIn(link) {
  const fields = link.slice(link.indexOf("#") + 1).replace(/%(?![\da-f]{2})/gi, "");
  return parseLink(`${location.origin}/#${fields}`).token.trim();
}

/** The link's token leaves the address bar. Remember it only once the server has taken it. */
export function takeToken() {
  const given = tokenIn(location.hash);
  history.replaceState(null, "", location.pathname);
  return given || recall("token");
}

export const isHalted = () => dialog.open;

/**
 * @param {string} heading
 * @param {string} text
 */
export function halt(heading, text, asksForToken = false) {
  if (dialog.open) return;
  document.title = `${heading} - depthwire`;
  form.children[0].textContent = heading;
  form.children[1].textContent = text;
  field.hidden = field.disabled = !asksForToken;
  form.children[3].textContent = asksForToken ? "Connect" : "Reload";
  dialog.showModal();
}

/** @param {boolean} refused */
export function askForToken(refused) {
  const advice = "Paste the link that depthwire printed, or the token in it.";
  if (refused) halt("Wrong token", `The server did not take that token. ${advice}`, true);
  else halt("Token needed", `This camera is private. ${advice}`, true);
}

dialog.addEventListener("cancel", (event) => event.preventDefault());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const token = tokenIn(field.value.trim()) || field.value.trim();
  if (token) history.replaceState(null, "", `#token=${encodeURIComponent(token)}`);
  location.reload();
});
