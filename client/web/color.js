/** Lossy colour, through the browser's own decoders. */

/** As libvpx was given it. */
const BT601 = /** @type {const} */ ({
  matrix: "smpte170m",
  primaries: "bt709",
  transfer: "iec61966-2-1",
  fullRange: false,
});

/** @typedef {ImageBitmap | VideoFrame} Decoded */

/**
 * @param {Uint8Array<ArrayBuffer>} data
 * @returns {Promise<Decoded>}
 */
export async function decodeJpeg(data) {
  const type = "image/jpeg";
  // Twice the work: a Blob goes through another process, and the page must reorder the pixels.
  if (typeof ImageDecoder === "undefined") return createImageBitmap(new Blob([data], { type }));
  const decoder = new ImageDecoder({ type, data });
  try {
    return (await decoder.decode()).image;
  } finally {
    decoder.close();
  }
}

export class Vp8Decoder {
  /** @type {{resolve: (frame: VideoFrame) => void, reject: (cause: Error) => void}[]} */
  #waiting = [];
  #count = 0;
  #decoder = new VideoDecoder({
    output: (frame) => this.#waiting.shift()?.resolve(frame),
    error: (cause) => this.#waiting.splice(0).forEach(({ reject }) => reject(cause)),
  });

  constructor() {
    this.#decoder.configure({ codec: "vp8", optimizeForLatency: true, colorSpace: BT601 });
  }

  /**
   * @param {Uint8Array} data is copied at once
   * @param {boolean} key
   */
  async decode(data, key) {
    const timestamp = this.#count++;
    this.#decoder.decode(new EncodedVideoChunk({ type: key ? "key" : "delta", timestamp, data }));
    /** @type {VideoFrame} */
    const frame = await new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
    // A decoder has only a few frames, so this one must not wait for the page.
    return createImageBitmap(frame).finally(() => frame.close());
  }

  close() {
    if (this.#decoder.state !== "closed") this.#decoder.close();
  }
}
