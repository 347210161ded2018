/** @import { Decoded } from "./color.js" */
/** @import { Picture } from "./worker.js" */
/** @import { Wasm } from "./wasm.js" */

import { decodeJpeg, Vp8Decoder } from "./color.js";

const NONCE_SIZE = 16;
const TICK_MS = 500;

/**
 * @typedef {object} Listener
 * @property {(picture: Picture, acknowledge: () => void) => void} picture in order, fully decoded
 * @property {(code: number, text: string) => void} notice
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

/** One WebSocket to the server that served the page, around the stream_ calls of wasm/bridge.h. */
export class Connection {
  #wasm;
  #token;
  #listener;
  #socket = new WebSocket(new URL("stream", location.href.replace(/^http/, "ws")), "depthwire");
  #ticker = setInterval(() => this.#tick(), TICK_MS);
  #closed = false;
  /** @type {Vp8Decoder | undefined} */
  #vp8;
  /** @type {Promise<Decoded> | undefined} */
  #lossy;
  #delivered = Promise.resolve();

  /**
   * @param {Wasm} wasm must send its imports to this connection from now on
   * @param {string} token
   * @param {Listener} listener
   */
  constructor(wasm, token, listener) {
    this.#wasm = wasm;
    this.#token = token;
    this.#listener = listener;
    const nonce = crypto.getRandomValues(new Uint8Array(NONCE_SIZE));
    wasm.c.stream_dial();
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => wasm.lend(nonce, (address) => wasm.c.stream_begin(address));
    this.#socket.onmessage = ({ data }) => this.#feed(new Uint8Array(data));
    this.#socket.onclose = () => this.#lose("the server cannot be reached; trying again");
  }

  /** @param {Uint8Array} bytes */
  #feed(bytes) {
    const { c } = this.#wasm;
    const status = this.#wasm.lend(bytes, c.stream_feed);
    if (!status) return;
    const text = this.#wasm.text(c.stream_problem());
    if (c.stream_may_retry()) return this.#lose(text);
    // The last pictures may still be in the browser's decoders.
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#delivered.then(() => this.#close() && this.#listener.end(status, text));
  }

  #tick() {
    if (this.#wasm.c.stream_check_liveness()) this.#lose("the server does not answer; trying again");
  }

  /** False if it was closed already. */
  #close() {
    if (this.#closed) return false;
    this.#closed = true;
    clearInterval(this.#ticker);
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#vp8?.close();
    return true;
  }

  /** @param {string} text */
  #lose(text) {
    if (this.#close()) this.#listener.lost(text);
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  send(bytes) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(bytes);
  }

  /** @param {Uint8Array<ArrayBuffer>} transcript */
  async prove(transcript) {
    const mac = await sign(this.#token, transcript);
    if (!this.#closed) this.#wasm.lend(mac, (address) => this.#wasm.c.stream_prove(address));
  }

  /** @param {Uint8Array<ArrayBuffer>} packet */
  decodeJpeg(packet) {
    this.#lossy = decodeJpeg(packet);
  }

  /**
   * @param {Uint8Array} packet
   * @param {boolean} key
   */
  decodeVp8(packet, key) {
    this.#lossy = (this.#vp8 ??= new Vp8Decoder()).decode(packet, key);
  }

  /**
   * @param {bigint} sequence
   * @param {Picture} picture still without the colour that the browser is decoding
   */
  deliver(sequence, picture) {
    const acknowledge = () => this.#closed || this.#wasm.c.stream_acknowledge(sequence);
    this.#delivered = Promise.all([this.#lossy, this.#delivered]).then(
      ([lossy]) => {
        if (this.#closed) lossy?.close();
        else this.#listener.picture({ ...picture, lossy }, acknowledge);
      },
      (cause) => this.#lose(`the browser cannot decode the colour: ${cause.message}`),
    );
    this.#lossy = undefined;
  }
}
