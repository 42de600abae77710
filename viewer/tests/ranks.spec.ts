import type { Page } from "@playwright/test";
import { expect, settled, test } from "./support/fixtures";
import { query } from "./support/product";
import { exported, job, native } from "./support/recordings";
import { boxOf, details, expectState, fact } from "./support/timeline";
import { visitEveryView } from "./support/views";

const CELL = 64;
const card = (page: Page, name: string | RegExp) => page.getByRole("region", { name });

async function pointAtCell(page: Page, from: number, to: number) {
  const { x, y } = await boxOf(page.getByRole("img", { name: "Communication matrix" }));
  await page.mouse.move(x + 40 + (to + 0.5) * CELL, y + 18 + (from + 0.5) * CELL);
}

async function expectSlowRank(page: Page) {
  await expect(card(page, "Who waited for whom").locator('dt:text-is("Slowest rank") + dd')).toHaveText("1");
  await expect(
    card(page, /late ranks were doing/)
      .getByRole("listitem")
      .first(),
  ).toContainText(/refine_mesh.*rank 1/);
  await pointAtCell(page, 2, 1);
  await expect(page.getByRole("tooltip")).toContainText("From rank 2 to rank 1");
  await expect(page.getByRole("tooltip")).toContainText("3.84 kB in 30 messages");
}

test("only a job has a view of its ranks", async ({ page, view }) => {
  await view(native());
  await expect(page.getByRole("tab", { name: "Ranks" })).toHaveCount(0);
  await view(job());
  await page.keyboard.press("0");
  await expectState(page, "view").toBe("ranks");
  await visitEveryView(page, job());
});

test("the slow rank, the matrix and the sizes are shown, in an exported page too", async ({ page, view }) => {
  await view(job(), "view=ranks");
  await expectSlowRank(page);
  await pointAtCell(page, 0, 2);
  await expect(page.getByRole("tooltip")).toHaveCount(0);
  await expect(card(page, "Messages by size").getByRole("listitem")).toContainText([
    /120.*64 to under 128 B/,
    /120.*128 to under 256 B/,
  ]);
  await page.goto(`${exported(job())}#view=ranks`);
  await settled(page);
  await expectSlowRank(page);
});

test("a cell selects its ranks, and a row opens its call path", async ({ page, view }) => {
  await view(job(), "view=ranks");
  await pointAtCell(page, 2, 1);
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
  await expect(card(page, "Messages by size").getByRole("listitem").first()).toContainText("60");
  await card(page, /late ranks were doing/)
    .getByRole("button")
    .first()
    .click();
  await expect(page.getByRole("list", { name: "Call path" })).toContainText("refine_mesh");
});

test("a receive leads to its send in another rank, and back", async ({ page, view }) => {
  const [{ from_span, to_span }] = query(job(), "SELECT * FROM links WHERE kind = 'message' LIMIT 1");
  await view(job(), `view=timeline&span=${to_span}`);
  await details(page).getByRole("button", { name: "MPI_Isend" }).click();
  await expectState(page, "span").toBe(String(from_span));
  await expect(fact(page, "Category")).toContainText("mpi");
  await details(page).getByRole("button", { name: "MPI_Waitall" }).click();
  await expectState(page, "span").toBe(String(to_span));
});

test("a function's spread is given across ranks", async ({ page, view }) => {
  await view(job(), "view=flat&q=relax");
  await page.getByRole("row").nth(1).click();
  await expect(page.getByRole("figure", { name: "Across threads" })).toContainText(
    /Across 4 ranks: least .*, mean .*, most .*, deviation /,
  );
});
