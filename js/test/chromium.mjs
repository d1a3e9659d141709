import { chromium } from "playwright-core";

/** Starts a browser that can reach nothing but 127.0.0.1. Netron would report its use. */
export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.PIR_CHROMIUM ?? "/usr/bin/chromium",
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}
