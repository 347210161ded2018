/** @import { WorkerFrame } from "./messages.js" */
/** @import { RigCamera } from "./types.js" */
/** @import { Wasm } from "./wasm.js" */

/** By the values of dw_stream. */
export const STREAMS = /** @type {const} */ (["depth", "color", "infrared", "confidence"]);
const MAX_SPARES = 12;

/** Copies frames out of the WebAssembly's memory, as wasm/handover.c describes them. */
export class FrameBuilder {
  /** Those that a rig has listed. @type {RigCamera[]} */
  cameras = [];
  #wasm;
  /** Fresh memory would cost as much as decoding into it. @type {ArrayBuffer[]} */
  #spares = [];
  /** @type {Pick<WorkerFrame, "buffers"> & Partial<WorkerFrame>} */
  #coming = { buffers: [] };

  /** @param {Wasm} wasm */
  constructor(wasm) {
    this.#wasm = wasm;
  }

  /** @param {ArrayBuffer[]} buffers */
  recycle(buffers) {
    this.#spares = [...buffers, ...this.#spares].slice(0, MAX_SPARES);
  }

  /**
   * @param {number} address
   * @param {number} size
   */
  #copy(address, size) {
    const place = this.#spares.findIndex(({ byteLength }) => byteLength === size);
    const buffer = place < 0 ? new ArrayBuffer(size) : this.#spares.splice(place, 1)[0];
    new Uint8Array(buffer).set(this.#wasm.bytes(address, size));
    this.#coming.buffers.push(buffer);
    return buffer;
  }

  /**
   * @param {number} address
   * @param {number} count
   */
  #doubles(address, count) {
    return [...new Float64Array(this.#wasm.copy(address, count * 8).buffer)];
  }

  /**
   * @param {(sequence: bigint, frame: WorkerFrame) => void} deliver
   * @returns {Record<string, (...values: any[]) => unknown>}
   */
  imports(deliver) {
    /** @param {Partial<WorkerFrame>} fields */
    const add = (fields) => Object.assign(this.#coming, fields);
    return {
      js_image: (stream, width, height, exact, pixels, size) => {
        const buffer = this.#copy(pixels, size);
        const bytes = new Uint8Array(buffer);
        if (this.#coming.images) this.#coming.images[stream] = bytes;
        const data = stream ? bytes : new Uint16Array(buffer);
        add({ [STREAMS[stream]]: { width, height, data, exact: Boolean(exact) } });
      },
      js_points: (points, size) => add({ points: new Float32Array(this.#copy(points, size)) }),
      js_position: (index, frameCount, outdated) => add({ index, frameCount, outdated }),
      js_camera: (name, matrix) =>
        this.cameras.push({
          name: this.#wasm.text(name),
          pose: matrix ? this.#doubles(matrix, 16) : undefined,
        }),
      js_pose: (matrix) => add({ pose: this.#doubles(matrix, 16) }),
      js_picture: (picture, size) => add({ picture: this.#wasm.copy(picture, size), images: [] }),
      js_lens: (intrinsics, model, coefficients, count, assumed) => {
        const [fx, fy, cx, cy] = this.#doubles(intrinsics, 4);
        const distortion = {
          model: this.#wasm.text(model),
          coefficients: this.#doubles(coefficients, count),
        };
        add({ lens: { fx, fy, cx, cy, distortion, assumed: Boolean(assumed) } });
      },
      js_frame: (sequence, skipped, deviceTime, hostTime) => {
        if (hostTime) add({ hostTime });
        deliver(sequence, { ...this.#coming, sequence: Number(sequence), skipped, deviceTime });
        this.#coming = { buffers: [] };
      },
    };
  }
}
