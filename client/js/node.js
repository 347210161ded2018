/** The package's entry in Node. types.d.ts describes it. */
/** @import { Platform } from "./messages.js" */

import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";

import { Camera } from "./camera.js";
import { compiler } from "./wasm.js";

/** @type {Platform} */
const node = {
  compile: compiler(
    async () => new Uint8Array(await readFile(new URL("./depthwire.wasm", import.meta.url))),
  ),
  threads: availableParallelism(),
  // Some of the program's own options, such as --input-type, would stop a worker.
  spawn: (hear, crash) =>
    new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] })
      .on("message", hear)
      .on("error", (error) => crash(String(error))),
};

/** @type {typeof import("./types.js").connect} */
export const connect = (link, options) => new Camera(node, link, options);
