/** The worker: it keeps a connection up, and gives the page the newest picture when it asks. */
/** @import { Decoded } from "./color.js" */
/** @import { Listener } from "./connection.js" */

import { Connection } from "./connection.js";
import { Wasm } from "./wasm.js";

/**
 * @typedef {object} Picture
 * @property {Uint8Array<ArrayBuffer>} head the bytes of a dw_picture
 * @property {Uint8Array<ArrayBuffer>[]} images by dw_stream; empty if absent or in `lossy`
 * @property {Decoded} [lossy] colour that the browser has decoded
 *
 * @typedef {{code: number, text: string}} Remark
 * @typedef {{picture?: Picture, notice?: Remark, end?: Remark}} FromWorker
 *
 * @typedef {object} ToWorker
 * @property {{module: WebAssembly.Module, token: string}} [start]
 * @property {boolean} [ready] for the next picture
 * @property {Picture["images"]} [spent] those of an earlier picture, to be filled again
 * @property {Uint8Array} [choice] the bytes of a dw_stored_choice
 * @property {number} [tilt]
 */

/** From depthwire.h. */
const [DW_NOTICE_RECONNECTING, DW_ERROR_DENIED] = [2, 7];

/** A page that takes no picture for this long is hidden. Frames then go unacknowledged, so the
 * server stops sending them. */
const HIDDEN_MS = 1000;
const MAX_SPARES = 12;
const NO_TOKEN = "this address has no token; open the whole link that 'depthwire serve' prints";

const wasm = new Wasm();
let token = "";
/** @type {Connection} */
let connection;

/** What the page has yet to take. @type {FromWorker} */
let news = {};
let pageReady = false;
/** When the page was last given something. */
let postedAt = Infinity;
/** @type {(() => void) | undefined} */
let withheld;

/** Fresh memory would cost as much as decoding into it. @type {Picture["images"]} */
let spares = [];
/** Those of the next picture. @type {Picture["images"]} */
const coming = [];

/**
 * @param {number} address
 * @param {number} size
 */
function copyImage(address, size) {
  const place = spares.findIndex(({ length }) => length === size);
  const image = place < 0 ? new Uint8Array(size) : spares.splice(place, 1)[0];
  image.set(wasm.bytes(address, size));
  return image;
}

/** @param {Picture["images"]} images */
function recycle(images = []) {
  spares = [...images, ...spares].slice(0, MAX_SPARES);
}

function post() {
  if (!pageReady || !Object.keys(news).length) return;
  const { images = [], lossy } = news.picture ?? {};
  const transfer = [...images.map(({ buffer }) => buffer), ...(lossy ? [lossy] : [])];
  postMessage(news, { transfer });
  news = {};
  pageReady = false;
  postedAt = performance.now();
}

function dropPicture() {
  news.picture?.lossy?.close();
  recycle(news.picture?.images);
  delete news.picture;
}

/** @type {Listener} */
const listener = {
  picture(picture, acknowledge) {
    dropPicture();
    news.picture = picture;
    if (!pageReady && performance.now() - postedAt > HIDDEN_MS) withheld = acknowledge;
    else acknowledge();
    post();
  },
  notice(code, text) {
    news.notice = { code, text };
    post();
  },
  lost(text) {
    this.notice(DW_NOTICE_RECONNECTING, text);
    setTimeout(connect, wasm.c.stream_back_off_ms());
  },
  end(code, text) {
    news.end = { code, text };
    post();
  },
};

function connect() {
  connection = new Connection(wasm, token, listener);
}

/**
 * @param {WebAssembly.Module} module
 * @returns {Record<string, (...values: any[]) => unknown>}
 */
function imports(module) {
  return {
    js_core_count: () => (crossOriginIsolated ? navigator.hardwareConcurrency : 1),
    js_start_helper: (workers, thread, stack) => {
      const helper = new Worker("helper.js", { type: "module" });
      helper.postMessage({ module, memory: wasm.memory, workers, thread, stack });
    },
    js_send: (bytes, size) => connection.send(wasm.copy(bytes, size)),
    js_sign: (bytes, size) => connection.prove(wasm.copy(bytes, size)),
    js_notice: (code, text) => listener.notice(code, wasm.text(text)),
    js_decode_jpeg: (bytes, size) => connection.decodeJpeg(wasm.copy(bytes, size)),
    js_decode_vp8: (bytes, size, key) => connection.decodeVp8(wasm.copy(bytes, size), key),
    js_image: (stream, pixels, size) => (coming[stream] = copyImage(pixels, size)),
    js_picture: (sequence, head, size) =>
      connection.deliver(sequence, { head: wasm.copy(head, size), images: coming.splice(0) }),
  };
}

function resume() {
  pageReady = true;
  if (withheld && !news.end) {
    dropPicture();
    withheld();
  }
  withheld = undefined;
  post();
}

/** @param {MessageEvent<ToWorker>} event */
onmessage = async ({ data: { start, ready, spent, choice, tilt } }) => {
  if (start) {
    token = start.token;
    await wasm.start(start.module, imports(start.module));
    if (token) connect();
    else listener.end(DW_ERROR_DENIED, NO_TOKEN);
  }
  recycle(spent);
  if (ready) resume();
  if (choice) wasm.lend(choice, (address) => wasm.c.stream_choose(address));
  if (tilt !== undefined) wasm.c.stream_tilt(tilt);
};

// The page hears of errors, but not of rejections.
onunhandledrejection = ({ reason }) => reportError(reason);
