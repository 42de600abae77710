import type { Locator, Page } from "@playwright/test";
import { expect, settled } from "./fixtures";

export const grid = (page: Page, name: string) => page.getByRole("grid", { name, exact: true });
export const selectedRow = (page: Page) => page.getByRole("row", { selected: true });
export const rowOf = (page: Page, name: string) =>
  page.getByRole("row").filter({ has: page.getByText(name, { exact: true }) });

/** The rows in sight: the exact numbers in each, and the function that it names. */
export async function rowsOf(table: Locator) {
  await expect(table).toBeVisible();
  await settled(table.page());
  return table.locator("[role=rowgroup] > [role=row]").evaluateAll((rows) =>
    rows.map((row) => ({
      name: row.querySelector(".function")?.getAttribute("title"),
      values: [...row.querySelectorAll("data")].map((data) => Number(data.value)),
    })),
  );
}

export async function totalOf(page: Page) {
  await settled(page);
  return Number(await page.locator(".total data").getAttribute("value"));
}

export interface ReportRow {
  function: string;
  inclusive: number;
  exclusive: number;
}

export const asShown = (row: ReportRow) => ({ name: row.function, values: [row.inclusive, row.exclusive] });

export function named(rows: ReportRow[], name: string) {
  const row = rows.find((each) => each.function === name);
  if (!row) throw new Error(`the report has no row for ${name}`);
  return row;
}

export async function press(page: Page, ...keys: string[]) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

export async function downloaded(page: Page, button: Locator) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return Buffer.concat(await (await download.createReadStream()).toArray()).toString();
}
