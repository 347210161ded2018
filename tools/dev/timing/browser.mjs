// browser.mjs URL TOKEN: a page reads a whole exact stream through the package, and draws nothing.
// Prints the seconds from fetching the package to the end of the stream.
import { launch } from "../../../tests/e2e/chromium.mjs";

const [url, token] = process.argv.slice(2);

/** Until the browser's own start-up is over. */
const SETTLE_MS = 1000;

/** Runs in the page. */
async function readStream(token) {
  const start = performance.now();
  const { connect } = await import("/depthwire.js");
  for await (const frame of connect(location.origin, { token, complete: true })) frame.release();
  return (performance.now() - start) / 1000;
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
  console.log(await evaluateUnwatched(browser, blank, `(${readStream})(${JSON.stringify(token)})`));
} finally {
  await browser.close();
}
