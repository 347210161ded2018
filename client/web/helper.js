/** One more thread for the worker's decoders: see wasm/workers.c. */
import { Wasm } from "./wasm.js";

/**
 * @typedef {object} ToHelper
 * @property {WebAssembly.Module} module
 * @property {WebAssembly.Memory} memory the worker's
 * @property {number} workers
 * @property {number} thread
 * @property {number} stack
 */

/** @param {MessageEvent<ToHelper>} event */
onmessage = async ({ data: { module, memory, workers, thread, stack } }) => {
  const wasm = new Wasm(memory);
  await wasm.join(module, stack);
  wasm.c.workers_help(workers, thread);
};
