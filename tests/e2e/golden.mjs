// node golden.mjs golden.wasm: prints how many tests passed, or throws at the first that fails.
import { readFileSync } from "node:fs";

import { compiler, Wasm } from "../../client/js/wasm.js";

const wasm = new Wasm();
await wasm.start(await compiler(async () => readFileSync(process.argv[2]))(), {
  js_fail(what, file, line) {
    throw new Error(`${wasm.text(file)}:${line}: ${wasm.text(what)}`);
  },
});
console.log(wasm.c.run_golden_tests());
