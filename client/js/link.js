/** @import { Address } from "./messages.js" */

const DEFAULT_PORT = "7440";
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/i;

/** A % that begins no escape stands for itself. @param {string} text */
const unescape = (text) => new URLSearchParams(`=${text.replaceAll("+", "%2B")}`).get("") ?? "";

/**
 * Reads tcp://HOST[:PORT][/CAMERA][/#token=TOKEN,fingerprint=SHA256], or the same in http or https.
 * @param {string | URL} link
 * @returns {Address}
 */
export function parseLink(link) {
  const parts = /^(tcp|https?):\/\/([^\s/#?@]+)(?:\/([^\s/#?=]+)(?=[/#?]|$))?(.*)$/i.exec(
    String(link).trim(),
  );
  if (!parts) throw new TypeError("give one of the links that 'depthwire serve' prints");
  const [, scheme, host, camera = "", fields] = parts;
  /** @param {string} name */
  const field = (name) => new RegExp(`[/#?,&]${name}=([^,&\\s]*)`, "i").exec(fields)?.[1] ?? "";
  const fingerprint = field("fingerprint").replaceAll(":", "").toLowerCase();

  const tcp = /tcp/i.test(scheme);
  const local = LOOPBACK.test(host.replace(/:\d+$/, ""));
  const secure = tcp ? Boolean(fingerprint) || !local : /https/i.test(scheme);
  const port = tcp && !/:\d+$/.test(host) ? `:${DEFAULT_PORT}` : "";
  return {
    url: new URL(`${secure ? "wss" : "ws"}://${host}${port}/stream`).href,
    token: unescape(field("token")),
    camera: unescape(camera),
    fingerprint: secure ? fingerprint : "",
  };
}
