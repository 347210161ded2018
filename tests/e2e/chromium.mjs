import { execSync } from "node:child_process";

import { chromium } from "playwright-core";

/** The system's Chromium, headless, drawing in software so that it is the same everywhere. */
export function launch() {
  return chromium.launch({
    executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--enable-unsafe-swiftshader", "--use-angle=swiftshader", "--disable-quic"],
  });
}
