/** The package's entry in a browser. types.d.ts describes it. */
/** @import { Platform, ViewerOptions } from "./messages.js" */

import { Camera } from "./camera.js";
import { compiler } from "./wasm.js";

export const compile = compiler(async () => {
  const response = await fetch(new URL("./depthwire.wasm", import.meta.url));
  if (!response.ok) throw new Error(`${response.url} gave the status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
});

/** @type {Platform} */
const browser = {
  compile,
  // WebKitGTK isolates a page, and still has no shared memory.
  threads:
    globalThis.crossOriginIsolated && globalThis.SharedArrayBuffer
      ? navigator.hardwareConcurrency
      : 1,
  spawn(hear, crash) {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = (event) => {
      event.preventDefault();
      crash(event.message);
    };
    return worker;
  },
};

/**
 * @param {string | URL} link
 * @param {ViewerOptions} [options]
 */
export const connect = (link, options) => new Camera(browser, link, options);
