/** @import { Address, Decoded, WorkerFrame } from "./messages.js" */
/** @import { Wasm } from "./wasm.js" */

import { decodeJpeg, toRgb, Vp8Decoder } from "./color.js";
import { Status } from "./wasm.js";

const NONCE_SIZE = 16;
const TICK_MS = 500;

/**
 * @typedef {(address: Address, deny: (text: string) => void) => WebSocket} Dial
 *
 * @typedef {object} Listener
 * @property {(frame: WorkerFrame) => void} frame in order, fully decoded
 * @property {(send: () => void) => void} acknowledge the server may be asked for more
 * @property {(text: string) => void} lost another try may help
 * @property {(code: number, text: string) => void} end it will not
 */

/**
 * @param {string} token
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
async function sign(token, bytes) {
  const secret = new TextEncoder().encode(token);
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", secret, hmac, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign(hmac, key, bytes));
}

/** A browser does not tell a script why a WebSocket was refused. @param {Address} address */
function whyUnanswered({ url }) {
  const foreign = typeof origin === "string" && !origin.endsWith(`//${new URL(url).host}`);
  const hint = `, or was not started with --allow-origin ${globalThis.origin}`;
  return `the server cannot be reached${foreign ? hint : ""}`;
}

/** One WebSocket, around the stream_ calls of wasm/bridge.h. */
export class Connection {
  #wasm;
  #token;
  #listener;
  #wantsRgb;
  #socket;
  #ticker = setInterval(() => this.#check(this.#wasm.c.stream_check_liveness()), TICK_MS);
  #closed = false;
  /** @type {Vp8Decoder | undefined} */
  #vp8;
  /** Of the frame that is coming. @type {Promise<Decoded | undefined> | undefined} */
  #lossy;
  /** When the browser's decoder is ready for more. @type {Promise<unknown> | undefined} */
  #taken;
  #delivered = Promise.resolve();
  #acknowledged = Promise.resolve();

  /**
   * @param {Wasm} wasm must send its imports to this connection from now on
   * @param {Address} address
   * @param {Dial} dial
   * @param {Listener} listener
   * @param {boolean} wantsRgb lossy colour becomes bytes, like any other
   */
  constructor(wasm, address, dial, listener, wantsRgb) {
    this.#wasm = wasm;
    this.#token = address.token;
    this.#listener = listener;
    this.#wantsRgb = wantsRgb;
    wasm.c.stream_dial();
    const socket = dial(address, (text) => this.#close() && listener.end(Status.DENIED, text));
    const nonce = crypto.getRandomValues(new Uint8Array(NONCE_SIZE));
    let reason = whyUnanswered(address);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      reason = "the server has gone";
      wasm.call("stream_begin", nonce);
    };
    socket.onmessage = ({ data }) =>
      this.#check(wasm.lend(new Uint8Array(data), wasm.c.stream_feed));
    socket.onclose = () => this.#check(wasm.call("stream_fail", Status.NETWORK, reason));
    this.#socket = socket;
  }

  /** @param {number} status */
  #check(status) {
    if (!status || this.#closed) return;
    const { c } = this.#wasm;
    const text = this.#wasm.text(c.stream_problem());
    const retry = c.stream_may_retry();
    // The last frames may still be in the browser's decoders.
    this.#stopListening();
    this.#delivered.then(() => {
      if (!this.#close()) return;
      if (retry) this.#listener.lost(text);
      else this.#listener.end(status, text);
    });
  }

  #stopListening() {
    clearInterval(this.#ticker);
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
  }

  /** False if it was closed already. */
  #close() {
    if (this.#closed) return false;
    this.#closed = true;
    this.#stopListening();
    this.#socket.close();
    this.#vp8?.close();
    return true;
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  send(bytes) {
    if (this.#socket.readyState === this.#socket.OPEN) this.#socket.send(bytes);
  }

  /** @param {Uint8Array<ArrayBuffer>} transcript */
  async prove(transcript) {
    const mac = await sign(this.#token, transcript);
    if (!this.#closed) this.#wasm.call("stream_prove", mac);
  }

  /** @param {Uint8Array<ArrayBuffer>} packet */
  decodeJpeg(packet) {
    this.#taken = this.#lossy = decodeJpeg(packet);
  }

  /**
   * @param {Uint8Array} packet
   * @param {boolean} key
   */
  decodeVp8(packet, key) {
    this.#vp8 ??= new Vp8Decoder(() => this.#wasm.c.stream_want_key());
    this.#lossy = this.#vp8.decode(packet, key);
    // A decoder may keep a frame until it has the next, which the server must therefore send.
    this.#taken = this.#vp8.taken();
  }

  /**
   * @param {WorkerFrame} frame
   * @param {Decoded | undefined} lossy
   */
  #addColor(frame, lossy) {
    if (!this.#wantsRgb) frame.lossy = lossy;
    else if (lossy && frame.color) frame.buffers.push((frame.color.data = toRgb(lossy)).buffer);
    else if (!frame.color?.data.length) delete frame.color;
  }

  /**
   * @param {bigint} sequence
   * @param {WorkerFrame} frame still without the colour that the browser is decoding
   */
  deliver(sequence, frame) {
    this.#delivered = Promise.all([this.#lossy, this.#delivered]).then(
      ([lossy]) => {
        if (this.#closed) return lossy?.close();
        this.#addColor(frame, lossy);
        this.#listener.frame(frame);
      },
      ({ message }) => {
        if (this.#close()) this.#listener.lost(`the browser cannot decode the colour: ${message}`);
      },
    );
    const send = () => this.#closed || this.#wasm.c.stream_acknowledge(sequence);
    this.#acknowledged = Promise.allSettled([this.#taken, this.#acknowledged]).then(() =>
      this.#listener.acknowledge(send),
    );
    this.#lossy = this.#taken = undefined;
  }
}
