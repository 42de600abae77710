import type { Page } from "@playwright/test";
import { expect, settled, test } from "./support/fixtures";
import { grid } from "./support/grids";
import { report, wavelens } from "./support/product";
import { compile, exported, recorded } from "./support/recordings";
import { boxOf, button, canvas, expectState, label } from "./support/timeline";

const contended = () =>
  recorded("contended", () => ["--locks", "--", compile("examples/planted/lock_contention.c")]);

/** The share of the canvas's width that has the path's colour, at the top of each thread's row. */
async function lineShares(page: Page, tids: number[]) {
  const { y } = await boxOf(canvas(page));
  const rows = tids.map((tid) => label(page, new RegExp(`\\(${tid}\\)$`)).last());
  const tops = await Promise.all(rows.map(async (row) => (await boxOf(row)).y - y + 1));
  return canvas(page).evaluate((element: HTMLCanvasElement, tops) => {
    const color = getComputedStyle(element).getPropertyValue("--warning").trim();
    const wanted = (parseInt(color.slice(1), 16) * 256 + 255) >>> 0;
    return tops.map((top) => {
      const line = element.getContext("2d")?.getImageData(0, top * devicePixelRatio, element.width, 1);
      const pixels = new DataView(line?.data.buffer ?? new ArrayBuffer(0));
      const columns = Array.from({ length: element.width }, (_, x) => pixels.getUint32(4 * x));
      return columns.filter((pixel) => pixel === wanted).length / element.width;
    });
  }, tops);
}

test("findings lead the overview, and each leads to its place", async ({ page, view }) => {
  const [finding] = JSON.parse(wavelens("explain", contended(), "--format", "json")).findings;
  const address = await view(contended());
  const card = page.locator(".card").first();
  await expect(card).toContainText("What to fix");
  await expect(card).toContainText(finding.remedy);
  await expect(card.locator("data").first()).toHaveAttribute("value", String(finding.saving_ns));
  await button(card, finding.title).click();
  await expectState(page, "line").toBe(String(finding.line));
  await page.goto("about:blank");
  await page.goto(address + finding.link);
  await expect(grid(page, "Source").getByRole("row", { selected: true })).toContainText("// planted");
});

test("the timeline highlights the critical path, in an exported page too", async ({ page, view }) => {
  const path = report(contended(), "--view", "critical-path");
  const workers = path.tracks.slice(0, 2) as { tid: number; time: number }[];
  const tids = workers.map(({ tid }) => tid);
  const expectPath = async () => {
    await settled(page);
    const shares = await lineShares(page, tids);
    workers.forEach(({ time }, i) =>
      expect(Math.abs((shares[i] ?? 0) - time / path.length)).toBeLessThan(0.2),
    );
  };
  await view(contended(), "view=timeline");
  expect(await lineShares(page, tids)).toEqual([0, 0]);
  await page.keyboard.press("p");
  await expect(button(page, "Path")).toHaveAttribute("aria-pressed", "true");
  await expectPath();
  await page.goto(exported(contended()));
  await button(page, "Show the critical path").click();
  await expectPath();
});
