/** The page: the shell (scene/shell.h) around the shared viewer. The package of client/js feeds it. */
/** @import { Camera } from "./camera.js" */
/** @import { Parcel } from "./messages.js" */

import { compile, connect } from "./depthwire.js";
import { Gpu } from "./gpu.js";
import { listen } from "./input.js";
import { Labels } from "./labels.js";
import { Status, Wasm } from "./wasm.js";

/** More would cost a phone its frame rate, and show no more. */
const MAX_DENSITY = 2;
const DOWNLOAD_PATIENCE_MS = 60_000;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));

/** The link's token moves out of the address bar, into what lasts as long as the tab. */
function takeToken() {
  const given = /[#&]token=([^&]*)/.exec(location.hash);
  const token = decodeURIComponent(given?.[1] ?? "");
  history.replaceState(null, "", location.pathname);
  try {
    if (given) sessionStorage.setItem("token", token);
    return sessionStorage.getItem("token") ?? "";
  } catch {
    return token; // A browser that blocks storage needs the link again after a reload.
  }
}

async function decodesVp8() {
  return (
    "VideoDecoder" in window &&
    Boolean((await VideoDecoder.isConfigSupported({ codec: "vp8" })).supported)
  );
}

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
  /** @type {Camera} */
  #camera;

  /** @param {string} token */
  constructor(token) {
    this.#camera = connect(location.origin, {
      token,
      profile: "live",
      wait: true,
      pictures: true,
      onNotice: (code, text) => this.#tell("dw_viewer_notice", code, text),
    });
  }

  async run() {
    const wasm = this.#wasm;
    await wasm.start(await compile(false), {
      ...this.#gpu.imports(wasm),
      ...this.#labels.imports(wasm),
      ...this.#imports(wasm),
    });
    this.#viewer = wasm.c.page_create(await decodesVp8());
    listen(canvas, wasm, this.#viewer, () => this.#redraw());
    window.onresize = () => this.#redraw();
    this.#redraw();
    await this.#watch();
  }

  /**
   * @param {Wasm} wasm
   * @returns {Record<string, (...values: number[]) => unknown>}
   */
  #imports(wasm) {
    return {
      js_title: (title) => {
        if (document.title !== wasm.text(title)) document.title = wasm.text(title);
      },
      js_choose: (choice, size) => this.#camera.call("stream_choose", wasm.copy(choice, size)),
      dw_shell_tilt: (tilt) => this.#camera.tilt(tilt),
      dw_shell_save_png: (stem) => {
        const name = `${wasm.text(stem)}.png`;
        canvas.toBlob((blob) => blob && download(name, blob));
      },
      dw_shell_save_ply: (stem, bytes, size) =>
        download(`${wasm.text(stem)}.ply`, new Blob([wasm.copy(bytes, size)])),
    };
  }

  async #watch() {
    try {
      for await (const frame of this.#camera) {
        this.#show(frame);
        frame.release();
        // A hidden tab gets no animation frames, so it asks for no pictures.
        this.#redraw();
        await new Promise(requestAnimationFrame);
      }
      this.#tell("dw_viewer_end", Status.END, "the source has no more frames");
    } catch (cause) {
      const { status, message } = /** @type {Error & {status?: number}} */ (cause);
      if (!status) throw cause;
      this.#tell("dw_viewer_end", status, message);
    }
  }

  /**
   * @param {string} call
   * @param {number} code
   * @param {string} text
   */
  #tell(call, code, text) {
    this.#wasm.call(call, this.#viewer, code, text);
    this.#redraw();
  }

  /** @param {Pick<Parcel, "picture" | "images" | "lossy">} frame */
  #show({ picture = new Uint8Array(), images, lossy }) {
    const wasm = this.#wasm;
    wasm.call("page_begin_picture", picture);
    images.forEach((pixels, stream) => {
      if (!pixels.length) return;
      const room = wasm.c.page_image_room(stream);
      if (!room) throw new Error("out of memory");
      wasm.bytes(room).set(pixels);
    });
    if (wasm.c.page_show_picture() && lossy) this.#gpu.uploadLossy(lossy);
  }

  #redraw() {
    if (this.#frame) return;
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
  const textContent = `The viewer stopped: ${cause instanceof Error ? cause.message : cause}`;
  document.body.replaceChildren(Object.assign(document.createElement("p"), { textContent }));
}

async function main() {
  await new Page(takeToken()).run();
}

window.onhashchange = () => location.reload();
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => location.reload());
window.addEventListener("error", ({ filename, error }) => {
  // An extension's faults are not ours.
  if (filename.startsWith(location.origin)) giveUp(error);
});
main().catch(giveUp);
