/** The page: the shell (scene/shell.h) around the shared viewer. worker.js feeds it. */
/** @import { FromWorker, Picture, ToWorker } from "./worker.js" */

import { Gpu } from "./gpu.js";
import { listen } from "./input.js";
import { Labels } from "./labels.js";
import { Wasm } from "./wasm.js";

/** More would cost a phone its frame rate, and show no more. */
const MAX_DENSITY = 2;
const DOWNLOAD_PATIENCE_MS = 60_000;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const worker = new Worker("worker.js", { type: "module" });

/** @param {ToWorker} message */
const tell = (message) =>
  worker.postMessage(message, message.spent?.map(({ buffer }) => buffer) ?? []);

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
  #owesWorker = false;

  /** @param {WebAssembly.Module} module */
  async start(module) {
    const wasm = this.#wasm;
    await wasm.start(module, {
      ...this.#gpu.imports(wasm),
      ...this.#labels.imports(wasm),
      ...this.#imports(wasm),
    });
    this.#viewer = wasm.c.page_create(await decodesVp8());
    listen(canvas, wasm, this.#viewer, () => this.#redraw());
    window.onresize = () => this.#redraw();
    worker.onmessage = ({ data }) => this.#hear(data);
    tell({ ready: true });
    this.#redraw();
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
      js_choose: (choice, size) => tell({ choice: wasm.copy(choice, size) }),
      dw_shell_tilt: (tilt) => tell({ tilt }),
      dw_shell_save_png: (stem) => {
        const name = `${wasm.text(stem)}.png`;
        canvas.toBlob((blob) => blob && download(name, blob));
      },
      dw_shell_save_ply: (stem, bytes, size) =>
        download(`${wasm.text(stem)}.ply`, new Blob([wasm.copy(bytes, size)])),
    };
  }

  /** @param {FromWorker} news */
  #hear({ picture, notice, end }) {
    const wasm = this.#wasm;
    if (picture) this.#show(picture);
    if (notice)
      wasm.lend(notice.text, (text) => wasm.c.dw_viewer_notice(this.#viewer, notice.code, text));
    if (end) wasm.lend(end.text, (text) => wasm.c.dw_viewer_end(this.#viewer, end.code, text));
    this.#owesWorker = true;
    this.#redraw();
  }

  /** @param {Picture} picture */
  #show({ head, images, lossy }) {
    const wasm = this.#wasm;
    wasm.lend(head, (address) => wasm.c.page_begin_picture(address));
    images.forEach((pixels, stream) => {
      if (!pixels.length) return;
      const room = wasm.c.page_image_room(stream);
      if (!room) throw new Error("out of memory");
      wasm.bytes(room).set(pixels);
    });
    if (wasm.c.page_show_picture() && lossy) this.#gpu.uploadLossy(lossy);
    lossy?.close();
    tell({ spent: images });
  }

  /** A hidden tab gets no animation frames, so it asks for no pictures. */
  #redraw() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
      if (this.#owesWorker) tell({ ready: true });
      this.#owesWorker = false;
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
  worker.terminate();
  const textContent = `The viewer stopped: ${cause instanceof Error ? cause.message : cause}`;
  document.body.replaceChildren(Object.assign(document.createElement("p"), { textContent }));
}

async function main() {
  const token = takeToken();
  // The worker connects while the page sets up its graphics.
  const module = await WebAssembly.compileStreaming(fetch("depthwire.wasm"));
  tell({ start: { module, token } });
  await new Page().start(module);
}

window.onhashchange = () => location.reload();
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => location.reload());
worker.addEventListener("error", (event) => giveUp(event.message ?? "its worker did not load"));
window.addEventListener("error", ({ filename, error }) => {
  // An extension's faults are not ours.
  if (filename.startsWith(location.origin)) giveUp(error);
});
main().catch(giveUp);
