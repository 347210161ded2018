/** A thread of a Camera: the worker, which keeps the connection up, or one of its helpers. */
/** @import { Dial, Listener } from "./connection.js" */
/** @import { ToWorker } from "./messages.js" */
/** @import { Post } from "./outbox.js" */

import { lossyCodecs } from "./color.js";
import { Connection } from "./connection.js";
import { FrameBuilder, STREAMS } from "./frames.js";
import { Outbox } from "./outbox.js";
import { RECONNECTING, Status, Wasm } from "./wasm.js";

const NO_CRYPTO = "a browser can prove the token only in a page from localhost or over HTTPS";
const NO_TOKEN = "this address has no token; use the whole link that 'depthwire serve' prints";

/**
 * Returns the handler of all later messages.
 * @param {NonNullable<ToWorker["start"]>} setup
 * @param {Dial} dial
 * @param {Post} post
 * @returns {Promise<(message: ToWorker) => void>}
 */
async function startWorker({ module, memory, threads, address, pose, options }, dial, post) {
  const { profile = "exact", streams = STREAMS, pictures = false, complete = false } = options;
  const wasm = new Wasm(memory);
  const frames = new FrameBuilder(wasm);
  const outbox = new Outbox(post, (buffers) => frames.recycle(buffers), complete);
  /** @type {Connection} */
  let connection;
  const connect = () => (connection = new Connection(wasm, address, dial, listener, !pictures));

  /** @type {Listener} */
  const listener = {
    frame: ({ outdated, ...frame }) => (outdated ? frame.lossy?.close() : outbox.add({ frame })),
    acknowledge: (send) => outbox.acknowledge(send),
    end: (code, text) => outbox.add({ end: { code, text, cameras: frames.cameras } }),
    lost(text) {
      frames.cameras = [];
      outbox.add({ notice: { code: RECONNECTING, text: `${text}; trying again` } });
      setTimeout(connect, wasm.c.stream_back_off_ms());
    },
  };

  await wasm.start(module, {
    ...frames.imports((sequence, frame) => connection.deliver(sequence, frame)),
    js_core_count: () => threads,
    js_start_helper: (workers, thread, stack) => post({ helper: { workers, thread, stack } }, []),
    js_send: (bytes, size) => connection.send(wasm.copy(bytes, size)),
    js_sign: (bytes, size) => connection.prove(wasm.copy(bytes, size)),
    js_notice: (code, text) => outbox.add({ notice: { code, text: wasm.text(text) } }),
    js_decode_jpeg: (bytes, size) => connection.decodeJpeg(wasm.copy(bytes, size)),
    js_decode_vp8: (bytes, size, key) => connection.decodeVp8(wasm.copy(bytes, size), key),
  });

  const { registered = false, points = false, wait = false } = options;
  wasm.c.stream_set_output(pictures, registered, points);
  wasm.c.stream_set_codecs(...(await lossyCodecs()));
  const bits = [streams].flat().reduce((sum, name) => sum | (1 << STREAMS.indexOf(name)), 0);
  const status =
    (pose && wasm.call("stream_set_mount", new Uint8Array(Float64Array.from(pose).buffer))) ||
    wasm.call("stream_open", address.camera, bits, complete, wait) ||
    wasm.call("stream_choose_profile", profile);
  if (status) listener.end(status, wasm.text(wasm.c.stream_problem()));
  else if (bits < 0) listener.end(Status.USAGE, `the streams are ${STREAMS.join(", ")}`);
  else if (!address.token) listener.end(Status.DENIED, NO_TOKEN);
  else if (!crypto.subtle) listener.end(Status.USAGE, NO_CRYPTO);
  else connect();

  return ({ ready, spent, call }) => {
    if (spent) frames.recycle(spent);
    if (ready) outbox.ask();
    if (call) wasm.call(...call);
  };
}

/** @param {NonNullable<ToWorker["help"]>} setup */
async function startHelper({ module, memory, workers, thread, stack }) {
  const wasm = new Wasm(memory);
  await wasm.join(module, stack);
  wasm.c.workers_help(workers, thread);
}

/**
 * Returns the handler of the Camera's messages.
 * @param {Dial} dial
 * @param {Post} post
 * @returns {(message: ToWorker) => Promise<void>}
 */
export function serve(dial, post) {
  /** @type {ReturnType<typeof startWorker>} */
  let started;
  return async (message) => {
    if (message.help) return startHelper(message.help);
    if (message.start) started = startWorker(message.start, dial, post);
    (await started)(message);
  };
}
