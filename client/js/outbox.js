/** @import { FromWorker, WorkerFrame } from "./messages.js" */
/** @typedef {(message: FromWorker, transfer: Transferable[]) => void} Post */

/** A program that takes nothing for this long is hidden or paused. Frames then go unacknowledged,
 * so the server stops sending them. */
const IDLE_MS = 1000;
/** The frames that wait for a reader who wants them all, before the server must queue them. */
const MAX_FRAMES = 4;
const MAX_NOTICES = 16;

/** What the Camera has yet to ask for, in order. */
export class Outbox {
  #post;
  #recycle;
  #complete;
  /** @type {FromWorker[]} */
  #queue = [];
  #asked = 0;
  #skipped = 0;
  #postedAt = performance.now();
  /** @type {(() => void) | undefined} */
  #withheld;

  /**
   * @param {Post} post
   * @param {(buffers: ArrayBuffer[]) => void} recycle
   * @param {boolean} complete if not, a frame replaces the one that waits
   */
  constructor(post, recycle, complete) {
    this.#post = post;
    this.#recycle = recycle;
    this.#complete = complete;
  }

  /** @param {FromWorker} message */
  add(message) {
    if (message.frame && !this.#complete) this.#dropFrame();
    const notices = this.#queue.filter(({ notice }) => notice);
    if (notices.length > MAX_NOTICES) this.#queue.splice(this.#queue.indexOf(notices[0]), 1);
    this.#queue.push(message);
    this.#flush();
  }

  /** Acknowledges a frame now, or else once the reader has caught up. @param {() => void} send */
  acknowledge(send) {
    const behind = this.#complete
      ? this.#queue.length >= MAX_FRAMES
      : !this.#asked && performance.now() - this.#postedAt > IDLE_MS;
    this.#withheld = behind ? send : undefined;
    if (!behind) send();
  }

  ask() {
    // The frame that has waited all that time is stale, unless it may be the last to come.
    const last = this.#queue.some(({ end, frame }) => end || frame?.index !== undefined);
    if (this.#withheld && !this.#complete && !last) this.#dropFrame();
    this.#asked++;
    this.#flush();
    this.#postedAt = performance.now();
    if (this.#withheld) this.acknowledge(this.#withheld);
  }

  #dropFrame() {
    const place = this.#queue.findIndex(({ frame }) => frame);
    if (place < 0) return;
    const frame = /** @type {WorkerFrame} */ (this.#queue.splice(place, 1)[0].frame);
    this.#skipped += frame.skipped + 1;
    frame.lossy?.close();
    this.#recycle(frame.buffers);
  }

  #flush() {
    for (let message; this.#asked && (message = this.#queue.shift()); this.#asked--) {
      const { frame } = message;
      if (frame) {
        frame.skipped += this.#skipped;
        this.#skipped = 0;
      }
      // Lossy colour is cloned, since a bitmap that is transferred arrives empty in WebKitGTK.
      this.#post(message, frame?.buffers ?? []);
      frame?.lossy?.close();
      this.#postedAt = performance.now();
    }
  }
}
