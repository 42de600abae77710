import { test as base, expect, type Page } from "@playwright/test";
import { startViewer } from "./product";

/** Until no answer is awaited, and what came has been drawn. */
export async function settled(page: Page) {
  const frames = () =>
    page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done)))),
    );
  await expect(page.getByRole("tablist", { name: "Views" })).toBeVisible();
  do {
    await expect(page.locator("body")).toHaveAttribute("aria-busy", "false");
    await frames();
  } while ((await page.locator("body").getAttribute("aria-busy")) !== "false");
}

/** `view` opens a recording at a state such as "view=flat". Any error in the page fails the test. */
export const test = base.extend<{
  view: (recording: string, state?: string, ...words: string[]) => Promise<string>;
}>({
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && errors.push(message.text()),
    );
    await use(page);
    expect(errors).toEqual([]);
  },
  view: async ({ page }, use) => {
    const stops: (() => void)[] = [];
    await use(async (recording, state = "", ...words) => {
      const { address, stop } = await startViewer(recording, ...words);
      stops.push(stop);
      await page.goto(`${address}#${state}`);
      await settled(page);
      return address;
    });
    await page.goto("about:blank");
    for (const stop of stops) stop();
  },
});

export { expect };
