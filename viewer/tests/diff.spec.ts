import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { wavelens } from "./support/product";
import { compile, recorded, SCRATCH } from "./support/recordings";

const stages = (name: string, ms: string, ...flags: string[]) =>
  recorded(name, () => ["--", compile("tests/e2e/diff/stages.cpp", ...flags), "1", ms, "0"]);
const before = () => stages("diff-before", "400");
const after = () => stages("diff-after", "100", "-DREBUILT");

/** What is below main, at that share of the width: its change, and whether it is drawn red or blue. */
async function frameAt(page: Page, share: number) {
  const canvas = page.getByLabel("Differential flame graph");
  const position = { x: (await canvas.evaluate((element) => element.clientWidth)) * share, y: 2 * 19 + 2 };
  const [red = 0, , blue = 0] = await canvas.evaluate(
    (element: HTMLCanvasElement, { x, y }) => [
      ...(element.getContext("2d")?.getImageData(x, y, 1, 1).data ?? []),
    ],
    position,
  );
  await canvas.click({ position });
  const details = page.getByRole("region", { name: "Change" });
  await expect(details).toContainText("Exclusive");
  const text = await details.innerText();
  await canvas.click({ position: { x: 5, y: 5 } });
  await expect(details).not.toContainText("Exclusive");
  return { text, tint: Math.sign(red - blue) };
}

async function expectChanges(page: Page) {
  expect(await frameAt(page, 0.3)).toEqual({
    text: expect.stringMatching(/^prepare\(long\)[^]*, −[678]\d\.\d%/),
    tint: -1,
  });
  const others = [await frameAt(page, 0.75), await frameAt(page, 0.91)].sort((a, b) => a.tint - b.tint);
  expect(others).toEqual([
    { text: expect.stringMatching(/^steady\(\)[^%]*$/), tint: 0 },
    { text: expect.stringMatching(/^added\(\)[^]*, new/), tint: 1 },
  ]);
}

test("frames are coloured by their change, and only with a baseline", async ({ page, view }) => {
  await view(after(), "view=diff", "--baseline", before());
  await expectChanges(page);
  await page.screenshot({ path: join(SCRATCH, "diff.png") });
  await view(after(), "view=diff");
  await expect(page.getByLabel("Differential flame graph")).toHaveCount(0);
});

test("an exported page keeps the comparison", async ({ page }) => {
  const file = join(SCRATCH, "diff.html");
  wavelens("export", after(), "--baseline", before(), "--format", "html", "-o", file);
  await page.goto(`file://${file}#view=diff`);
  await expectChanges(page);
});
