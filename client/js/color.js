/** Lossy colour, through the browser's own decoders. */
/** @import { Decoded } from "./messages.js" */

/** As libvpx was given it. */
const BT601 = /** @type {const} */ ({
  matrix: "smpte170m",
  primaries: "bt709",
  transfer: "iec61966-2-1",
  fullRange: false,
});

/** How long a frame may stay in a decoder that gets nothing further. */
const HOLD_MS = 500;

/** Whether JPEG and VP8 can be decoded here. */
export async function lossyCodecs() {
  const vp8 = await globalThis.VideoDecoder?.isConfigSupported({ codec: "vp8" });
  return ["createImageBitmap" in globalThis, Boolean(vp8?.supported)];
}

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

/** @type {OffscreenCanvas | undefined} */
let canvas;

/** Closes the image. @param {Decoded} image */
export function toRgb(image) {
  const [width, height] =
    "width" in image ? [image.width, image.height] : [image.displayWidth, image.displayHeight];
  if (canvas?.width !== width || canvas.height !== height)
    canvas = new OffscreenCanvas(width, height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  context.drawImage(image, 0, 0);
  image.close();
  const rgba = context.getImageData(0, 0, width, height).data;
  const rgb = new Uint8Array(width * height * 3);
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
    rgb[to] = rgba[from];
    rgb[to + 1] = rgba[from + 1];
    rgb[to + 2] = rgba[from + 2];
  }
  return rgb;
}

export class Vp8Decoder {
  /** @type {{resolve: (frame?: VideoFrame) => void, reject: (cause: Error) => void}[]} */
  #waiting = [];
  #count = 0;
  #wantKey;
  #needsKey = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #decoder = new VideoDecoder({
    output: (frame) => this.#waiting.shift()?.resolve(frame),
    error: (cause) => this.#waiting.splice(0).forEach(({ reject }) => reject(cause)),
  });

  /** @param {() => void} wantKey asks the server for a key frame */
  constructor(wantKey) {
    this.#wantKey = wantKey;
    this.#decoder.configure({ codec: "vp8", optimizeForLatency: true, colorSpace: BT601 });
  }

  /**
   * Gives nothing while a key frame is on its way.
   * @param {Uint8Array} data is copied at once
   * @param {boolean} key
   */
  async decode(data, key) {
    if (this.#needsKey && !key) return;
    this.#needsKey = false;
    const timestamp = this.#count++;
    this.#decoder.decode(new EncodedVideoChunk({ type: key ? "key" : "delta", timestamp, data }));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), HOLD_MS);
    /** @type {VideoFrame | undefined} */
    const frame = await new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
    // A decoder has only a few frames, so this one must not wait for the page.
    return frame && createImageBitmap(frame).finally(() => frame.close());
  }

  /** Ends once the decoder has begun on all that it was given. */
  async taken() {
    while (this.#decoder.decodeQueueSize)
      await new Promise((go) => this.#decoder.addEventListener("dequeue", go, { once: true }));
  }

  /** No frame has come to push the last ones out. After this, a decoder takes only a key frame. */
  #flush() {
    const held = [...this.#waiting];
    if (!held.length) return;
    this.#needsKey = true;
    this.#wantKey();
    const forget = () => {
      while (held.includes(this.#waiting[0])) this.#waiting.shift()?.resolve();
    };
    this.#decoder.flush().then(forget, forget);
  }

  close() {
    clearTimeout(this.#timer);
    if (this.#decoder.state !== "closed") this.#decoder.close();
  }
}
