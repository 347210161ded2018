/** @import { Argument } from "./messages.js" */

/** From dw_status. */
export const Status = { END: 1, USAGE: 3, IO: 5, DENIED: 7, NETWORK: 8, RIG: 14 };
/** From dw_notice. */
export const RECONNECTING = 2;

/** In pages of 64 KiB. The maximum is the one in meson.build, and holds frames of 4096x4096. */
export const createMemory = (shared = false) =>
  new WebAssembly.Memory({ initial: 64, maximum: 16384, shared });

/** The name and kind of the module's import of memory, and its flags: limited and shared. */
const SHARED_IMPORT = [6, ...new TextEncoder().encode("memory"), 2, 3];
const LIMITED = 1;

/**
 * A module takes either shared memory or plain, and the two differ in one byte.
 * @param {Uint8Array} code
 */
function unshare(code) {
  const at = code.findIndex((_, i) => SHARED_IMPORT.every((byte, j) => code[i + j] === byte));
  const plain = new Uint8Array(code);
  plain[at + SHARED_IMPORT.length - 1] = LIMITED;
  return plain;
}

/**
 * Returns a function that gives the module for either kind of memory, compiling each once.
 * @param {() => Promise<Uint8Array<ArrayBuffer>>} load
 */
export function compiler(load) {
  /** @type {ReturnType<typeof load> | undefined} */
  let loading;
  /** @type {Promise<WebAssembly.Module>[]} */
  const modules = [];
  return async (shared = false) => {
    const code = await (loading ??= load()).catch((cause) => {
      loading = undefined;
      throw cause;
    });
    return (modules[Number(shared)] ??= WebAssembly.compile(shared ? code : unshare(code)));
  };
}

/** One instance of depthwire.wasm. wasm/bridge.h describes its calls. */
export class Wasm {
  /** @type {Record<string, (...values: (number | bigint | boolean)[]) => number>} */
  c = {};
  memory;
  #decoder = new TextDecoder();

  constructor(memory = createMemory()) {
    this.memory = memory;
  }

  /**
   * As the first thread in the memory.
   * @param {WebAssembly.Module} module
   * @param {Record<string, (...values: any[]) => unknown>} calls those that only another thread makes may be left out
   */
  async start(module, calls = {}) {
    await this.#instantiate(module, calls);
    this.c._initialize();
  }

  /**
   * As a further thread.
   * @param {WebAssembly.Module} module
   * @param {number} stack the address of its top
   */
  async join(module, stack) {
    const exports = await this.#instantiate(module, {});
    /** @type {WebAssembly.Global} */ (exports.__stack_pointer).value = stack;
  }

  /**
   * @param {WebAssembly.Module} module
   * @param {Record<string, Function>} calls
   */
  async #instantiate(module, calls) {
    /** @type {WebAssembly.ModuleImports} */
    const given = {
      memory: this.memory,
      js_monotonic_ms: () => performance.now(),
      js_unix_ms: () => performance.timeOrigin + performance.now(),
      js_sin: Math.sin,
      ...calls,
    };
    /** @type {WebAssembly.Imports} */
    const imports = {};
    for (const { module: space, name } of WebAssembly.Module.imports(module)) {
      (imports[space] ??= {})[name] =
        given[name] ??
        (() => {
          throw new Error(`${name} has no place on this thread`);
        });
    }
    const { exports } = await WebAssembly.instantiate(module, imports);
    this.c = /** @type {any} */ (exports);
    return exports;
  }

  /**
   * A view that lasts until the next call into C.
   * @param {number} address
   * @param {number} [size]
   */
  bytes(address, size) {
    return new Uint8Array(this.memory.buffer, address >>> 0, size);
  }

  /**
   * For what outlives the call, and for the browser's calls that refuse shared memory.
   * @param {number} address
   * @param {number} size
   */
  copy(address, size) {
    return this.bytes(address, size).slice();
  }

  /** @param {number} address */
  text(address) {
    return this.#decoder.decode(this.copy(address, this.bytes(address).indexOf(0)));
  }

  /**
   * Lends C a copy of some bytes or text for the length of a call.
   * @template Result
   * @param {Uint8Array | string} data
   * @param {(address: number, size: number) => Result} call
   */
  lend(data, call) {
    const bytes = typeof data === "string" ? new TextEncoder().encode(`${data}\0`) : data;
    const address = this.c.malloc(bytes.length || 1);
    if (!address) throw new Error("out of memory");
    this.bytes(address).set(bytes);
    try {
      return call(address, bytes.length);
    } finally {
      this.c.free(address);
    }
  }

  /**
   * Calls C by name, and lends it each text and array among the values.
   * @param {string} name
   * @param {Argument[]} values
   * @returns {number}
   */
  call(name, ...values) {
    const at = values.findIndex((value) => ["string", "object"].includes(typeof value));
    if (at < 0) return this.c[name](.../** @type {number[]} */ (values));
    return this.lend(/** @type {string} */ (values[at]), (address) =>
      this.call(name, ...values.slice(0, at), address, ...values.slice(at + 1)),
    );
  }
}
