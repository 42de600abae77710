import { type Page } from "@playwright/test";
import { expect, settled } from "./fixtures";
import { asShown, grid, rowsOf } from "./grids";
import { report } from "./product";

const colorsOn = (page: Page) =>
  page
    .locator("main canvas")
    .first()
    .evaluate((canvas: HTMLCanvasElement) => {
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.buffer;
      return new Set(new Uint32Array(pixels ?? [])).size;
    });

export async function visitEveryView(page: Page, recording: string) {
  await settled(page);
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    await settled(page);
    await expect(page.getByRole("alert")).toHaveCount(0);
    if (/Timeline|Flame/.test((await tab.textContent()) ?? ""))
      await expect.poll(() => colorsOn(page)).toBeGreaterThan(20);
  }
  await page.getByRole("tab", { name: "Tables" }).click();
  await settled(page);
  for (const table of await page.getByRole("group", { name: "Tables" }).getByRole("button").all()) {
    await table.click();
    await settled(page);
    await page.getByRole("row").nth(1).click();
    await settled(page);
    await expect(page.getByRole("alert")).toHaveCount(0);
  }
  await page.getByRole("tab", { name: "Flat" }).click();
  expect((await rowsOf(grid(page, "Functions")))[0]).toEqual(
    asShown(report(recording, "--view", "flat").rows[0]),
  );
}
