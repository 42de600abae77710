import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, settled, test } from "./support/fixtures";
import { report, ROOT } from "./support/product";
import { exported, SCRATCH } from "./support/recordings";

const TRACE = join(SCRATCH, "waves.wl");
const WRITE = `
import sys
from pathlib import Path
from support.wave_trace import path_through, wave_along, write_folder
for number in (1, 2):
    waves = [wave_along(path_through(2 * number, 3)), wave_along(path_through(1, 2), simd=1, begin=1040)]
    write_folder(Path(sys.argv[1], f"ui_output_{number}"), waves, others=[(2, 992, 1200)], counters=["HITS"])
`;

test.beforeAll(() => {
  rmSync(TRACE, { recursive: true, force: true });
  mkdirSync(TRACE, { recursive: true });
  execFileSync("python3", ["-B", "-c", WRITE, TRACE], { cwd: join(ROOT, "tests") });
  const put = (name: string, text: string) => writeFileSync(join(TRACE, "ui_output_1", name), text);
  put("se0_perfcounter.json", '{"data": [[1200, 30, 0, 0, 0, 1, 0], [1400, 10, 0, 0, 0, 1, 0]]}');
  put("snapshots.json", '{"/": {"src": {"scale.hip": "source_0_scale.hip", "dot.h": "source_1_dot.h"}}}');
  put("source_0_scale.hip", "// <b>kept</b> with the trace\n".repeat(12));
  writeFileSync(join(SCRATCH, "private.txt"), "not of the trace\n".repeat(12));
  symlinkSync(join(SCRATCH, "private.txt"), join(TRACE, "ui_output_1/source_1_dot.h"));
});

const hits = (page: Page) =>
  page.getByRole("grid", { name: "Instructions" }).locator("[role=gridcell]:nth-child(2)");

function reportedHits(...words: string[]): string[] {
  const { rows } = report(TRACE, "--view", "wave-code", ...words);
  return rows.map((row: { hits: number }) => String(row.hits || "-"));
}

async function checkChoices(page: Page) {
  await expect(hits(page)).toHaveText(reportedHits("--process", "ui_output_1"));
  await page.getByLabel("Wave", { exact: true }).selectOption("1");
  await expect(hits(page)).toHaveText(reportedHits("--wave", "1"));
  await page.getByLabel("Iteration").fill("2");
  await expect(hits(page)).toHaveText(reportedHits("--wave", "1", "--iteration", "2"));
  await page.getByText("s_waitcnt vmcnt(0)").click();
  await expect(page.locator(".wait-arrows .chosen")).toHaveCount(5); // from the second load to it

  for (const button of await page.getByRole("group", { name: "Wave views" }).getByRole("button").all()) {
    await button.click();
    await settled(page);
    await expect(page.getByRole("alert")).toHaveCount(0);
    await expect(page.locator("main").locator("canvas, [role=grid]")).toBeVisible();
  }
  await page.getByRole("button", { name: "Instructions" }).click();
  await page.getByLabel("Dispatch").selectOption({ label: "ui_output_2" });
  await expect(hits(page)).toHaveText(reportedHits("--process", "ui_output_2"));
}

test("all waves, one wave and one iteration have the report's numbers", async ({ page, view }) => {
  await view(TRACE, "view=waves");
  await checkChoices(page);
});

test("so has the exported page", async ({ page }) => {
  await page.goto(`${exported(TRACE)}#view=waves`);
  await settled(page);
  await checkChoices(page);
});

test("a step on the timeline names its wait, and a click selects it", async ({ page, view }) => {
  await view(TRACE, "view=waves/slots&cycles=1100,1132");
  const plot = page.getByRole("img", { name: "Waves by slot" });
  const { width = 0 } = (await plot.boundingBox()) ?? {};
  const position = { x: 190 + ((width - 190) * 10) / 32, y: 36 };
  await plot.hover({ position });
  await expect(page.getByRole("tooltip")).toContainText(/global_load_dword v2.*by s_waitcnt vmcnt\(0\)/);
  await plot.click({ position });
  await page.getByRole("button", { name: "Instructions" }).click();
  await expect(page.getByRole("row", { selected: true })).toContainText("global_load_dword v2");
  await expect(page.getByLabel("Wave", { exact: true })).toHaveValue("1");
});

test("a formula of counters is plotted, or its fault is named", async ({ page, view }) => {
  await view(TRACE, "view=waves/counters&cycles=1000,1200&formula=HITS*2");
  await page.getByRole("img", { name: "Counters" }).hover({ position: { x: 600, y: 50 } });
  await expect(page.getByRole("tooltip")).toContainText("HITS*2: 60");
  await page.getByLabel("Formula").fill("MISSES / 2");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("no counter 'MISSES'");
});

test("source that came with the trace is shown, but no file that it links to", async ({ page, view }) => {
  await view(TRACE, "view=source&file=/src/scale.hip");
  await expect(page.getByText("// <b>kept</b> with the trace").first()).toBeVisible();
  await view(TRACE, "view=source&file=/src/dot.h");
  await expect(page.getByRole("grid").last()).toContainText("9");
  await expect(page.getByText("not of the trace")).toHaveCount(0);
});
