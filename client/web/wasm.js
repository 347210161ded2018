/** One instance of depthwire.wasm. wasm/bridge.h describes its calls. */
export class Wasm {
  /**
   * Imports that only the other thread uses may be left out.
   * @param {WebAssembly.Module} module
   * @param {(wasm: Wasm) => Record<string, Function>} importsFor
   */
  static async create(module, importsFor) {
    const wasm = new Wasm();
    /** @type {Record<string, Function>} */
    const given = {
      js_monotonic_ms: () => performance.now(),
      js_unix_ms: () => performance.timeOrigin + performance.now(),
      ...importsFor(wasm),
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
    wasm.#memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    wasm.c = /** @type {any} */ (exports);
    wasm.c._initialize();
    return wasm;
  }

  /** @type {Record<string, (...values: (number | bigint | boolean)[]) => number>} */
  c = {};
  #memory = new WebAssembly.Memory({ initial: 0 });
  #decoder = new TextDecoder();

  /**
   * A view that lasts until the next call into C.
   * @param {number} address
   * @param {number} [size]
   */
  bytes(address, size) {
    return new Uint8Array(this.#memory.buffer, address >>> 0, size);
  }

  /** @param {number} address */
  text(address) {
    return this.#decoder.decode(this.bytes(address, this.bytes(address).indexOf(0)));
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
}
