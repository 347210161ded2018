// browser.mjs URL TOKEN: the viewer's worker takes a whole exact stream, and hands its pictures to
// a page that draws nothing. Prints the seconds from fetching the module to the end of the stream.
import { launch } from "../../../tests/e2e/chromium.mjs";

const [url, token] = process.argv.slice(2);

/** Until the browser's own start-up is over. */
const SETTLE_MS = 1000;

/** Runs in the page, and does with each picture what page.js does before it draws. */
async function takeStream(token) {
  const DW_END = 1;
  const start = performance.now();
  const worker = new Worker("worker.js", { type: "module" });
  const { Wasm } = await import("/wasm.js");
  const module = await WebAssembly.compileStreaming(fetch("depthwire.wasm"));
  // A dw_stored_choice starts with its profile.
  const choice = new TextEncoder().encode("exact".padEnd(4096, "\0"));
  worker.postMessage({ start: { module, token }, choice, ready: true });
  const wasm = new Wasm();
  await wasm.start(module);
  wasm.c.page_create(false);
  return new Promise((resolve, reject) => {
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.onmessage = ({ data: { picture, end } }) => {
      const { head, images: spent = [], lossy } = picture ?? {};
      if (lossy) reject(new Error("the stream is not exact"));
      if (head) wasm.lend(head, wasm.c.page_begin_picture);
      spent.forEach((pixels, stream) => wasm.bytes(wasm.c.page_image_room(stream)).set(pixels));
      const transfer = spent.map(({ buffer }) => buffer);
      if (!end) worker.postMessage({ spent, ready: true }, transfer);
      else if (end.code === DW_END) resolve((performance.now() - start) / 1000);
      else reject(new Error(end.text));
    };
  });
}

/** In a tab that Playwright does not know. It would have every message of the socket sent here. */
async function evaluateUnwatched(browser, address, expression) {
  const session = await browser.newBrowserCDPSession();
  const tab = await session.send("Target.createTarget", { url: address });
  const { sessionId } = await session.send("Target.attachToTarget", tab);
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  const answer = new Promise((resolve) => session.on("Target.receivedMessageFromTarget", resolve));
  const call = { id: 1, method: "Runtime.evaluate", params: { expression, awaitPromise: true } };
  await session.send("Target.sendMessageToTarget", { sessionId, message: JSON.stringify(call) });
  const { result, exceptionDetails } = JSON.parse((await answer).message).result;
  if (exceptionDetails) throw new Error(result.description);
  return result.value;
}

const browser = await launch();
try {
  // Any document of the server's will do, so long as it runs no script.
  const blank = new URL("/page.css", url).href;
  console.log(await evaluateUnwatched(browser, blank, `(${takeStream})(${JSON.stringify(token)})`));
} finally {
  await browser.close();
}
