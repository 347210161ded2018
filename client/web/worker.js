/** The worker: it keeps a connection up, and gives the page the newest picture when it asks. */
/** @import { Listener } from "./connection.js" */

import { Connection } from "./connection.js";
import { Wasm } from "./wasm.js";

/**
 * @typedef {object} Picture
 * @property {Uint8Array<ArrayBuffer>} head the bytes of a dw_picture
 * @property {Uint8Array<ArrayBuffer>[]} images by dw_stream; empty if absent or in `bitmap`
 * @property {ImageBitmap} [bitmap]
 *
 * @typedef {{code: number, text: string}} Remark
 * @typedef {{picture?: Picture, notice?: Remark, end?: Remark}} FromWorker
 *
 * @typedef {object} ToWorker
 * @property {{module: WebAssembly.Module, token: string}} [start]
 * @property {boolean} [ready] for the next picture
 * @property {Picture["images"]} [spent] those of an earlier picture, to be filled again
 * @property {Uint8Array} [wish] the bytes of a dw_wish
 * @property {number} [tilt]
 */

/** From depthwire.h. */
const [DW_NOTICE_RECONNECTING, DW_ERROR_DENIED] = [2, 7];

const FIRST_BACK_OFF_MS = 100;
const LAST_BACK_OFF_MS = 2000;
/** A page that takes no picture for this long is hidden. Frames then go unacknowledged, so the
 * server stops sending them. */
const HIDDEN_MS = 1000;
const MAX_SPARES = 6;

/** @type {Wasm} */
let wasm;
/** @type {Connection} */
let connection;
let backOffMs = FIRST_BACK_OFF_MS;

/** What the page has yet to take. @type {FromWorker} */
let news = {};
let pageReady = false;
/** When the page was last given something. */
let postedAt = Infinity;
/** @type {(() => void) | undefined} */
let withheld;

/** Fresh memory would cost as much as decoding into it. @type {Picture["images"]} */
let spares = [];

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
  const { images = [], bitmap } = news.picture ?? {};
  const transfer = [...images.map(({ buffer }) => buffer), ...(bitmap ? [bitmap] : [])];
  postMessage(news, { transfer });
  news = {};
  pageReady = false;
  postedAt = performance.now();
}

function dropPicture() {
  news.picture?.bitmap?.close();
  recycle(news.picture?.images);
  delete news.picture;
}

/** @type {Listener} */
const listener = {
  picture(picture, acknowledge) {
    backOffMs = FIRST_BACK_OFF_MS;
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
    setTimeout(connect, backOffMs);
    backOffMs = Math.min(2 * backOffMs, LAST_BACK_OFF_MS);
  },
  end(code, text) {
    news.end = { code, text };
    post();
  },
};

let token = "";

function connect() {
  connection = new Connection(wasm, token, listener);
}

/** @returns {Record<string, (...values: any[]) => unknown>} */
function imports() {
  /** @type {(address: number, size: number) => Uint8Array<ArrayBuffer>} */
  const copy = (address, size) => wasm.bytes(address, size).slice();
  return {
    js_send: (bytes, size) => connection.send(wasm.bytes(bytes, size)),
    js_sign: (bytes, size) => connection.prove(copy(bytes, size)),
    js_notice: (code, text) => listener.notice(code, wasm.text(text)),
    js_decode_jpeg: (bytes, size) => connection.decodeJpeg(wasm.bytes(bytes, size)),
    js_decode_vp8: (bytes, size, key) => connection.decodeVp8(wasm.bytes(bytes, size), key),
    js_picture: (sequence, head, size, depth, depthSize, color, colorSize) =>
      connection.deliver(sequence, {
        head: copy(head, size),
        images: [copyImage(depth, depthSize), copyImage(color, colorSize)],
      }),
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
onmessage = async ({ data: { start, ready, spent, wish, tilt } }) => {
  if (start) {
    token = start.token;
    wasm = await Wasm.create(start.module, imports);
    if (token) connect();
    else
      listener.end(
        DW_ERROR_DENIED,
        "this address has no token; open the whole link that 'depthwire serve' prints",
      );
  }
  recycle(spent);
  if (ready) resume();
  if (wish) wasm.lend(wish, (address) => wasm.c.stream_choose(address));
  if (tilt !== undefined) wasm.c.stream_tilt(tilt);
};

// The page hears of errors, but not of rejections.
onunhandledrejection = ({ reason }) => reportError(reason);
