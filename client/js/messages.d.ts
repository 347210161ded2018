/** What passes between a Camera and its threads. */
import type { Frame, Options, RigCamera } from "./types.js";

/** A Web Worker, or Node's equal. */
export interface Thread {
  postMessage(message: ToWorker, transfer: ArrayBuffer[]): void;
  terminate(): void;
}

/** What differs between a browser and Node. */
export interface Platform {
  /** Starts a thread that runs thread.js. */
  /** `crash` gets no text if the thread's script did not load. */
  spawn(hear: (message: FromWorker) => void, crash: (text?: string) => void): Thread;
  compile(shared: boolean): Promise<WebAssembly.Module>;
  /** 1 if threads cannot share memory. */
  threads: number;
}

export interface Address {
  url: string;
  token: string;
  camera: string;
  /** The SHA-256 of the server's certificate, in hexadecimal; or empty. */
  fingerprint: string;
}

/** With `pictures`, frames are made for the viewer of client/web, and have `picture`. */
export type ViewerOptions = Options & { pictures?: boolean };

/** Colour that the browser has decoded. */
export type Decoded = ImageBitmap | VideoFrame;

export interface WorkerFrame extends Omit<Frame, "release"> {
  /** The bytes of a dw_picture. */
  picture?: Uint8Array<ArrayBuffer>;
  /** Its images by dw_stream; an image that is absent or in `lossy` is empty. */
  images?: Uint8Array<ArrayBuffer>[];
  lossy?: Decoded;
  /** It was on its way before a seek. */
  outdated?: number;
  /** The memory of all the arrays. */
  buffers: ArrayBuffer[];
}

export type Argument = number | bigint | boolean | string | Uint8Array;
export type Notice = { code: number; text: string };

/** The arguments of js_start_helper. */
export type Helper = { workers: number; thread: number; stack: number };

export interface FromWorker {
  /** Each `ready` is answered by one of these three. */
  frame?: WorkerFrame;
  notice?: Notice;
  end?: Notice & { cameras: RigCamera[] };
  helper?: Helper;
}

export interface Setup {
  module: WebAssembly.Module;
  /** Only if it is shared. */
  memory?: WebAssembly.Memory;
}

export interface ToWorker {
  start?: Setup & { address: Address; pose?: number[]; options: ViewerOptions; threads: number };
  help?: Setup & Helper;
  ready?: boolean;
  spent?: ArrayBuffer[];
  call?: [string, ...Argument[]];
}
