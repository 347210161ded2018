// node wasm.mjs MODULE DIGESTS: runs the kernel tests in WebAssembly. Each must see what it saw at
// the scalar level, in the run of kernel-tests that wrote the file of digests.
import { readFileSync } from "node:fs";

import { compiler, Wasm } from "../../client/js/wasm.js";

/** For the tests' static arrays. */
const EXTRA_PAGES = 128;

const module = await compiler(async () => readFileSync(process.argv[2]))();
const lines = readFileSync(process.argv[3], "utf8").trim().split("\n");
const scalar = new Map(lines.map((line) => line.split(" ")).map(([name, ...rest]) => [name, rest]));

/** Starts an instance, since a failure leaves the last one in the middle of a test. */
async function start(digests, found = () => {}) {
  const wasm = new Wasm();
  wasm.memory.grow(EXTRA_PAGES);
  await wasm.start(module, {
    js_core_count: () => 1,
    js_start_helper() {},
    kernel_test_register: (name, test) => found(wasm.text(name), test),
    kernel_test_matches_scalar: (digest) => String(BigInt.asUintN(64, digest)) === digests.shift(),
    kernel_test_fail(what, file, line) {
      throw new Error(`${wasm.text(file)}:${line}: ${wasm.text(what)}`);
    },
  });
  return wasm;
}

const tests = new Map();
/** A test of code that only WebAssembly has, and so with no scalar run. */
const isWasmOnly = (name) => name.startsWith("wasm_");
await start([], (name, test) => {
  if (isWasmOnly(name)) scalar.set(name, []);
  if (scalar.has(name)) tests.set(name, test);
});
let failed = 0;
for (const [name, test] of tests) {
  try {
    (await start(scalar.get(name))).c.run_test(test);
    if (scalar.get(name).length) throw new Error("it saw less than at the scalar level");
  } catch ({ message }) {
    failed++;
    console.log(`${message}\nFAILED ${name} on WebAssembly`);
  }
}
console.log(`kernels in WebAssembly: ${tests.size - failed} passed, ${failed} failed`);
process.exitCode = Number(failed > 0 || [...tests.keys()].every(isWasmOnly));
