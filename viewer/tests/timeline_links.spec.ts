import type { Page } from "@playwright/test";
import { valueFacts } from "../src/timeline/details/values";
import { expect, settled, test } from "./support/fixtures";
import { query } from "./support/product";
import { exported, native } from "./support/recordings";
import { boxOf, details, expectState, fact, lane, spans, state, trackId } from "./support/timeline";

const matches = (page: Page) => page.getByRole("status", { name: "Matches" });

const solves = () => spans(native(), `name = 'solve' AND track = ${trackId("left")}`);

function windowInSolve() {
  const { ts, dur } = solves()[5];
  const middle = ts + Math.round(dur / 2);
  return `view=timeline&window=${middle},${middle + 5000}`;
}

async function clickRootFrame(page: Page) {
  await settled(page);
  const row = await boxOf(lane(page, "left", "call stacks"));
  await page.mouse.click(row.x + row.width + 300, row.y + 11);
  await settled(page);
}

test("a clicked frame has its own extent, and not that of the tiles", async ({ page, view }) => {
  await view(native(), windowInSolve());
  await clickRootFrame(page);
  await expect(fact(page, "Sampled for")).toContainText("about");
  await page.keyboard.press("m");
  const { from, to } = await state(page);
  expect(Number(from)).toBeLessThan(solves()[4].ts);
  expect(Number(to)).toBeGreaterThan(solves()[7].ts);
});

test("an exported page says what it cannot know of a frame and of a selection", async ({ page }) => {
  await page.goto(`${exported(native())}#${windowInSolve()}`);
  await clickRootFrame(page);
  await expect(fact(page, "Sampled for")).toContainText("at least");
  await page.keyboard.press("m");
  await expect(details(page)).toContainText("Totals of a selection need 'wavelens view'.");
});

test("a link seeks within the selection, and outside it only if it must", async ({ page, view }) => {
  const { id, ts, track } = solves()[3];
  const address = await view(native(), `view=timeline&q=solve&seek=0&from=${ts}&tracks=${track}`);
  await expectState(page, "span").toBe(String(id));
  await expectState(page, "seek").toBeUndefined();

  const [first] = query(native(), "SELECT id FROM spans WHERE name = 'solve' ORDER BY ts LIMIT 1");
  await page.goto(`${address}#view=timeline&q=solve&seek=0&from=-2&to=-1`);
  await expectState(page, "span").toBe(String(first.id));
  await expect(matches(page)).toContainText("Only outside the selection.");
});

test("a link seeks the function of its key", async ({ page, view }) => {
  const address = await view(native(), "view=timeline");
  const [{ stack }] = query(
    native(),
    "SELECT stack FROM samples JOIN frames USING (stack) WHERE function = 'multiply' LIMIT 1",
  );
  const { functions } = await (await page.request.get(`${address}api/stack?id=${stack}`)).json();
  const { key } = functions.find(({ name }: { name: string }) => name === "multiply");
  await page.goto(`${address}#view=timeline&q=l&seek=${key}`);
  await expect(details(page).getByRole("list", { name: "Call path" })).toContainText("multiply");
});

test("a search alone moves nothing, and finds modules only with a dot or a slash", async ({ page, view }) => {
  const address = await view(native(), "view=timeline&q=LIBC.SO");
  await expect(matches(page)).toContainText("Next match");
  await expect(details(page)).toHaveCount(0);
  await expect(page.getByRole("button", { name: "Show the whole run" })).toBeDisabled();
  await page.goto(`${address}#view=timeline&q=solver`);
  await expect(matches(page)).toContainText("No span or function matches");
});

test("a kernel's grid and block take one row each", () => {
  const values = { grid_x: 4, grid_y: 2, grid_z: 1, block_x: 128, block_y: 1, block_z: 1, registers: 32 };
  expect(valueFacts(Object.entries(values))).toEqual([
    ["Grid", "4×2×1"],
    ["Block", "128×1×1"],
    ["registers", "32"],
  ]);
});
