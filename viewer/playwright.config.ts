import { defineConfig } from "@playwright/test";
import { BUILD, browserPath } from "./tests/support/product";

export default defineConfig({
  testDir: "tests",
  outputDir: `${BUILD}/viewer-results`,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: browserPath("CHROMIUM", "chromium"), args: ["--disable-quic"] },
  },
});
