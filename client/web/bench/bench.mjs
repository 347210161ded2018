// node client/web/bench/bench.mjs BUILD [SOURCE]
//
// Prints as JSON what the browser viewer costs in headless Chromium, which draws without a GPU:
// exact decoding beside native code, the page's size, and the time to its first picture.
// Build the target `web-bench` first.
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { launch } from "../../../tests/e2e/chromium.mjs";

const [build, source = "demo"] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "depthwire-"));
const env = { ...process.env, XDG_CONFIG_HOME: scratch };
const depthwire = join(build, "depthwire");

/** The link of a server on a free port. */
async function browserLink(server) {
  for await (const line of createInterface({ input: server.stdout }))
    if (line.startsWith("http")) return line;
  throw new Error("the server printed no link for a browser");
}

/** From the start of navigation until the GPU has drawn the first cloud. */
async function load(page, link) {
  let bytes = 0;
  const seen = new Set();
  page.context().on("response", (response) => {
    if (!seen.has(response.url())) bytes += Number(response.headers()["content-length"] ?? 0);
    seen.add(response.url());
  });
  await page.addInitScript(() => {
    const { prototype } = WebGL2RenderingContext;
    const draw = prototype.drawArrays;
    window.firstPicture = new Promise((resolve) => {
      prototype.drawArrays = function (mode, first, count) {
        draw.call(this, mode, first, count);
        if (mode !== this.POINTS) return;
        this.readPixels(0, 0, 1, 1, this.RGBA, this.UNSIGNED_BYTE, new Uint8Array(4));
        resolve(performance.now());
      };
    });
  });
  await page.goto(link);
  return { first_picture_ms: await page.evaluate("firstPicture"), page_bytes: bytes };
}

/** Runs in the page. The first call is the warm-up, after which the module is optimised. */
async function timeInPage(files) {
  const [code, recording] = files.map((file) => Uint8Array.from(atob(file), (c) => c.charCodeAt()));
  const { compiler, Wasm } = await import("/wasm.js");
  const wasm = new Wasm();
  await wasm.start(await compiler(async () => code)());
  wasm.lend(recording, wasm.c.stopwatch_decode_ms);
  return wasm.lend(recording, wasm.c.stopwatch_decode_ms);
}

async function decode(page, stream) {
  const path = join(scratch, `${stream}.dwr`);
  const options = ["--streams", stream, "--frames", "30", "--rate", "max"];
  execFileSync(depthwire, ["record", source, path, ...options], { env, stdio: "pipe" });
  const input = readFileSync(path);
  const cpu = process.arch === "x64" ? "avx2" : "neon";
  const native_ms = Number(
    execFileSync(join(build, "client/web/stopwatch"), { input, env: { DEPTHWIRE_CPU: cpu } }),
  );
  const files = [readFileSync(join(build, "client/web/stopwatch.wasm")), input];
  const wasm_ms = await page.evaluate(
    timeInPage,
    files.map((file) => file.toString("base64")),
  );
  return { wasm_ms, native_ms, cpu, ratio: wasm_ms / native_ms };
}

const described = JSON.parse(execFileSync(depthwire, ["info", source, "--json"], { env }));
const server = spawn(depthwire, ["serve", source, "--loop", "--listen", "127.0.0.1:0"], { env });
const browser = await launch();
try {
  const link = await browserLink(server);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const report = await load(page, link);
  // Any document of the server's will do, so long as it draws nothing.
  await page.goto(new URL("/page.css", link).href);
  for (const stream of ["depth", "color"])
    if (described[stream]) report[stream] = await decode(page, stream);
  console.log(JSON.stringify(report, null, 2));
} finally {
  await browser.close();
  server.kill();
  rmSync(scratch, { recursive: true });
}
