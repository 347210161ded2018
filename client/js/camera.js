/** @import { Argument, FromWorker, WorkerFrame, Platform, Setup } from "./messages.js" */
/** @import { Thread, ToWorker, ViewerOptions } from "./messages.js" */
/** @import { RigCamera } from "./types.js" */

import { parseLink } from "./link.js";
import { createMemory, Status } from "./wasm.js";

/**
 * Shared memory reserves its whole maximum, which a phone grants once at most. So one camera at a
 * time has helpers; the others have a thread each.
 * @type {Camera | undefined}
 */
let sharing;

const OPTIONS = "token camera profile streams registered points complete wait onNotice".split(" ");

/** A misspelt option would otherwise do nothing. @param {ViewerOptions} options */
function checkNames(options) {
  const wrong = Object.keys(options).find((name) => name !== "pictures" && !OPTIONS.includes(name));
  if (wrong) throw new TypeError(`there is no option '${wrong}'; there are ${OPTIONS.join(", ")}`);
}

/** One connection, as its program sees it. All the work is done in thread.js. */
export class Camera {
  #platform;
  #onNotice;
  #worker;
  /** @type {Thread[]} */
  #helpers = [];
  /** @type {Promise<Setup | void>} */
  #started;
  /** The reads that wait. @type {((frame?: WorkerFrame) => void)[]} */
  #readers = [];
  /** Null after a clean end. @type {unknown} */
  #outcome;

  /**
   * @param {Platform} platform
   * @param {string | URL} link
   * @param {ViewerOptions} [options]
   */
  constructor(platform, link, { onNotice, token, camera, ...options } = {}) {
    checkNames(options);
    const address = parseLink(link);
    const { name, pose } = typeof camera === "string" ? { name: camera } : (camera ?? {});
    address.token = token?.trim() ?? address.token;
    address.camera = name ?? address.camera;
    this.#platform = platform;
    this.#onNotice = onNotice;
    this.#worker = this.#spawn((text = "worker.js did not load") =>
      this.#fail(Status.IO, `the decoding thread crashed: ${text}`),
    );
    const memory = this.#shareMemory();
    const threads = memory ? platform.threads : 1;
    this.#started = platform
      .compile(Boolean(memory))
      .then((module) => {
        this.#worker.postMessage(
          { start: { module, memory, threads, address, pose, options } },
          [],
        );
        return { module, memory };
      })
      .catch((cause) => this.#end(cause));
  }

  #shareMemory() {
    if (sharing || this.#platform.threads < 2) return;
    try {
      const memory = createMemory(true);
      sharing = this;
      return memory;
    } catch {
      return; // One thread will do.
    }
  }

  /** @param {(text?: string) => void} crash */
  #spawn(crash) {
    return this.#platform.spawn((message) => this.#hear(message), crash);
  }

  /** @param {ToWorker} message */
  async #tell(message) {
    await this.#started;
    if (this.#outcome === undefined) this.#worker.postMessage(message, message.spent ?? []);
  }

  /** @param {FromWorker} message */
  async #hear({ frame, notice, end, helper }) {
    if (frame) this.#readers.shift()?.(frame);
    if (end?.code === Status.END) this.close();
    else if (end) this.#fail(end.code, end.text, end.cameras);
    if (notice) {
      this.#tell({ ready: true });
      this.#onNotice?.(notice.code, notice.text);
    }
    // The worker could not hear of a helper's crash, since it sleeps until the task is done.
    const setup = helper && (await this.#started);
    if (setup && this.#outcome === undefined) {
      // One that never loads, as when the server has just gone, leaves its share to the others.
      const thread = this.#spawn((text) => {
        if (text !== undefined) this.#fail(Status.IO, `a helper thread crashed: ${text}`);
      });
      this.#helpers.push(thread);
      thread.postMessage({ help: { ...setup, ...helper } }, []);
    }
  }

  /**
   * @param {number} status
   * @param {string} text
   * @param {RigCamera[]} [cameras]
   */
  #fail(status, text, cameras) {
    this.#end(Object.assign(new Error(text), { status }, status === Status.RIG && { cameras }));
  }

  /** @param {unknown} outcome */
  #end(outcome) {
    if (this.#outcome !== undefined) return;
    this.#outcome = outcome;
    if (sharing === this) sharing = undefined;
    this.#started = Promise.resolve();
    for (const thread of [this.#worker, ...this.#helpers]) thread.terminate();
    for (const reader of this.#readers.splice(0)) reader();
  }

  async read() {
    /** @type {WorkerFrame | undefined} */
    let frame;
    if (this.#outcome === undefined) {
      this.#tell({ ready: true });
      frame = await new Promise((resolve) => this.#readers.push(resolve));
    }
    if (!frame && this.#outcome) throw this.#outcome;
    if (!frame) return null;
    const { buffers, ...contents } = frame;
    const release = () => {
      contents.lossy?.close();
      this.#tell({ spent: buffers.splice(0).filter(({ byteLength }) => byteLength) });
    };
    return { ...contents, release };
  }

  async *[Symbol.asyncIterator]() {
    try {
      for (let frame; (frame = await this.read());) yield frame;
    } finally {
      this.close();
    }
  }

  /**
   * Runs one of the stream_ calls of wasm/bridge.h in the worker.
   * @param {string} name
   * @param {Argument[]} values
   */
  call(name, ...values) {
    this.#tell({ call: [name, ...values] });
  }

  /** @param {string} profile */
  choose(profile) {
    this.call("stream_choose_profile", profile);
  }

  /** @param {number} degrees */
  tilt(degrees) {
    this.call("stream_tilt", degrees);
  }

  /** @param {number} index */
  seek(index) {
    this.call("stream_seek", index);
  }

  /** @param {boolean} paused */
  pause(paused = true) {
    this.call("stream_pause", paused);
  }

  close() {
    this.#end(null);
  }
}
