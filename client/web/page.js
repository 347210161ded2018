/** The page: the shell (scene/shell.h) around the shared viewer. The package of client/js feeds it. */
/** @import { Camera } from "./camera.js" */
/** @import { WorkerFrame } from "./messages.js" */
/** @import { Profile, RigCamera } from "./types.js" */
/** @typedef {Error & {status?: number, cameras?: RigCamera[]}} Failure */

import { lossyCodecs } from "./color.js";
import { compile, connect } from "./depthwire.js";
import { Gpu } from "./gpu.js";
import { listen } from "./input.js";
import { Labels } from "./labels.js";
import { askForToken, halt, isHalted, recall, remember, takeToken } from "./session.js";
import { RECONNECTING, Status, Wasm } from "./wasm.js";

/** More would cost a phone its frame rate, and show no more. */
const MAX_DENSITY = 2;
const DOWNLOAD_PATIENCE_MS = 60_000;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));

class Page {
  #gpu = new Gpu(canvas);
  #labels = new Labels(/** @type {HTMLElement} */ (document.querySelector("main")), (action) => {
    this.#wasm.c.dw_action_do(this.#viewer, action);
    this.#redraw();
  });
  #wasm = new Wasm();
  #viewer = 0;
  #frame = 0;
  #timer = 0;
  #token;
  /** By their numbers in the scene. @type {Camera[]} */
  #cameras;

  /** @param {string} token */
  constructor(token) {
    this.#token = token;
    // The worker connects while the page sets up its graphics.
    this.#cameras = [this.#connect(0, "")];
  }

  /**
   * @param {number} number
   * @param {string} name
   */
  #connect(number, name) {
    const camera = connect(location.origin, {
      token: this.#token,
      camera: name,
      profile: /** @type {Profile} */ (recall("profile") || "live"),
      wait: true,
      pictures: true,
      onNotice: (code, text) => {
        if (code !== RECONNECTING) remember("token", this.#token);
        this.#tell("dw_viewer_notice", number, code, text);
      },
    });
    // A recording then waits at its end.
    camera.pause(false);
    return camera;
  }

  async run() {
    const wasm = this.#wasm;
    await wasm.start(await compile(false), {
      ...this.#gpu.imports(wasm),
      ...this.#labels.imports(wasm),
      ...this.#imports(wasm),
    });
    const [, decodesVp8] = await lossyCodecs();
    this.#viewer = wasm.c.page_create(decodesVp8);
    listen(canvas, wasm, this.#viewer, () => this.#redraw());
    window.onresize = () => this.#redraw();
    this.#redraw();
    await this.#watch(0);
  }

  /**
   * @param {Wasm} wasm
   * @returns {Record<string, (...values: number[]) => unknown>}
   */
  #imports(wasm) {
    return {
      js_title: (title) => {
        if (!isHalted() && document.title !== wasm.text(title)) document.title = wasm.text(title);
      },
      js_profile: (name) => remember("profile", wasm.text(name)),
      js_choose: (camera, choice, size) =>
        this.#cameras[camera].call("stream_choose", wasm.copy(choice, size)),
      dw_shell_tilt: (camera, degrees) => this.#cameras[camera].tilt(degrees),
      dw_shell_pause: (camera, paused) => this.#cameras[camera].pause(Boolean(paused)),
      dw_shell_seek: (camera, index) => this.#cameras[camera].seek(Number(index)),
      dw_shell_save_png: (stem) => {
        const name = `${wasm.text(stem)}.png`;
        canvas.toBlob((blob) => blob && download(name, blob));
      },
      dw_shell_save_ply: (stem, bytes, size) =>
        download(`${wasm.text(stem)}.ply`, new Blob([wasm.copy(bytes, size)])),
    };
  }

  /**
   * @param {number} number
   * @returns {Promise<unknown>}
   */
  async #watch(number) {
    try {
      for await (const frame of this.#cameras[number]) {
        remember("token", this.#token);
        this.#show(number, frame);
        frame.release();
        // A hidden tab gets no animation frames, so it asks for no pictures.
        this.#redraw();
        await new Promise(requestAnimationFrame);
      }
      return this.#tell("dw_viewer_end", number, Status.END, "");
    } catch (cause) {
      const { status, message, cameras } = /** @type {Failure} */ (cause);
      if (!status) throw cause;
      if (status === Status.DENIED) return askForToken(true);
      if (cameras?.length && this.#cameras.length === 1) return this.#watchRig(cameras);
      return this.#tell("dw_viewer_end", number, status, message);
    }
  }

  /** @param {RigCamera[]} cameras */
  #watchRig(cameras) {
    this.#cameras = cameras.map(({ name, pose }, number) => {
      const matrix = pose ? new Uint8Array(new Float64Array(pose).buffer) : 0;
      this.#wasm.call("page_set_camera", number, name, matrix);
      return this.#connect(number, name);
    });
    return Promise.all(cameras.map((_, number) => this.#watch(number)));
  }

  /**
   * @param {string} call
   * @param {number} camera
   * @param {number} code
   * @param {string} text
   */
  #tell(call, camera, code, text) {
    this.#wasm.call(call, this.#viewer, camera, code, text);
    this.#redraw();
  }

  /**
   * @param {number} camera
   * @param {Pick<WorkerFrame, "picture" | "images" | "lossy">} frame
   */
  #show(camera, { picture = new Uint8Array(), images = [], lossy }) {
    const wasm = this.#wasm;
    wasm.call("page_begin_picture", picture);
    images.forEach((pixels, stream) => {
      if (!pixels.length) return;
      const room = wasm.c.page_image_room(stream);
      if (!room) throw new Error("out of memory");
      wasm.bytes(room).set(pixels);
    });
    if (wasm.c.page_show_picture(camera) && lossy) this.#gpu.uploadLossy(camera, lossy);
  }

  #redraw() {
    if (this.#frame || isHalted()) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const density = Math.min(devicePixelRatio, MAX_DENSITY);
    const { clientWidth: width, clientHeight: height } = canvas;
    const [across, down] = [Math.round(width * density), Math.round(height * density)];
    if (canvas.width !== across || canvas.height !== down)
      Object.assign(canvas, { width: across, height: down });
    const waitMs = this.#wasm.c.page_draw(width, height, density);
    this.#labels.sweep();
    clearTimeout(this.#timer);
    if (waitMs) this.#timer = setTimeout(() => this.#redraw(), waitMs);
    else this.#redraw();
  }
}

/**
 * @param {string} name
 * @param {Blob} blob
 */
function download(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_PATIENCE_MS);
}

/** @param {unknown} cause */
function giveUp(cause) {
  halt("The viewer stopped", cause instanceof Error ? cause.message : String(cause));
}

async function main() {
  const token = takeToken();
  if (token) await new Page(token).run();
  else askForToken(false);
}

window.onhashchange = () => location.reload();
canvas.addEventListener("webglcontextlost", (event) => {
  event.preventDefault();
  halt("Graphics lost", "The browser has reset its graphics. The page reloads when they are back.");
});
canvas.addEventListener("webglcontextrestored", () => location.reload());
window.addEventListener("error", ({ filename, error, message }) => {
  // An extension's faults are not ours.
  if (filename.startsWith(location.origin)) giveUp(error ?? message);
});
main().catch(giveUp);
