// Playwright needs a patched Firefox, so a stock one is driven with Puppeteer.
import { launch } from "puppeteer-core";

export function launchFirefox() {
  const executablePath = process.env.PIR_FIREFOX ?? "/usr/bin/firefox-esr";
  return launch({ browser: "firefox", executablePath, timeout: 120_000 });
}
