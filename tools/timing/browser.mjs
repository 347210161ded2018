// browser.mjs CHROMIUM URL TOKEN: the viewer's worker takes a whole stream, with nothing drawn.
// Prints the seconds from starting the worker to the end of the stream.
import { chromium } from "playwright-core";

const [executablePath, url, token] = process.argv.slice(2);

async function takeStream(token) {
  const module = await WebAssembly.compileStreaming(fetch("depthwire.wasm"));
  const worker = new Worker("worker.js", { type: "module" });
  const start = performance.now();
  worker.postMessage({ start: { module, token }, ready: true });
  return new Promise((resolve, reject) => {
    const DW_END = 1;
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.onmessage = ({ data: { picture, end } }) => {
      picture?.bitmap?.close();
      if (!end) worker.postMessage({ ready: true });
      else if (end.code === DW_END) resolve((performance.now() - start) / 1000);
      else reject(new Error(end.text));
    };
  });
}

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
try {
  const page = await browser.newPage();
  await page.route("**/page.js", (route) => route.fulfill({ contentType: "text/javascript" }));
  await page.goto(url);
  console.log(await page.evaluate(takeStream, token));
} finally {
  await browser.close();
}
