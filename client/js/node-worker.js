/** A thread of a Camera in Node. */
/** @import { TLSSocket } from "node:tls" */
/** @import { Address } from "./messages.js" */

import { webcrypto } from "node:crypto";
import { parentPort } from "node:worker_threads";

import WebSocket from "ws";

import { serve } from "./thread.js";

/**
 * The server's certificate is its own, so the link's fingerprint is all that vouches for it.
 * @param {Address} address
 * @param {(text: string) => void} deny
 */
function dial({ url, fingerprint }, deny) {
  const socket = new WebSocket(url, "depthwire", { rejectUnauthorized: !fingerprint });
  socket.on("upgrade", (response) => {
    if (!fingerprint) return;
    const certificate = /** @type {TLSSocket} */ (response.socket).getPeerCertificate();
    if (certificate.fingerprint256.replaceAll(":", "").toLowerCase() !== fingerprint)
      deny("the server's certificate does not have the link's fingerprint");
  });
  socket.on("error", (error) => {
    if (/certificate/.test(error.message))
      deny(`${error.message}; use the tcp:// link, with the fingerprint, that the server prints`);
  });
  return /** @type {any} */ (socket);
}

globalThis.crypto ??= /** @type {Crypto} */ (webcrypto);
parentPort?.on(
  "message",
  serve(dial, (message, transfer) =>
    parentPort?.postMessage(message, /** @type {any} */ (transfer)),
  ),
);
