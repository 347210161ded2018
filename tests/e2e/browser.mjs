// Chromium for the Python tests. Each line on stdin is JSON: the body of an async function, which
// sees `browser` and keeps what it likes on `this`. Each answer is a line of JSON too.
import { createInterface } from "node:readline";

import { launch } from "./chromium.mjs";

const AsyncFunction = (async () => {}).constructor;

const browser = await launch();
const kept = {};
for await (const line of createInterface({ input: process.stdin })) {
  try {
    const value = await new AsyncFunction("browser", JSON.parse(line)).call(kept, browser);
    console.log(JSON.stringify({ value }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
}
await browser.close();
