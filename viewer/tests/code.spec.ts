import { expect, settled, test } from "./support/fixtures";
import { grid, press, rowOf } from "./support/grids";
import { wavelens } from "./support/product";
import { compile, exported, recorded } from "./support/recordings";

const nests = () => recorded("nests", () => ["--", compile("tests/e2e/code/nests.c"), "40"]);
const listing = (name: string) => JSON.parse(wavelens("annotate", nests(), name, "--format", "json"));

test("source and assembly select each other, with annotate's costs", async ({ page, view }) => {
  await view(nests(), "view=flat&q=multiply");
  await rowOf(page, "multiply").click();
  await page.getByRole("button", { name: "Code", exact: true }).click();
  const { instructions, lines } = listing("multiply");
  const cost = (row) => row.costs.cpu_time ?? 0;
  const hottest = instructions.reduce((best, row) => (cost(row) > cost(best) ? row : best));
  const instruction = grid(page, "Assembly").getByRole("row", { selected: true });
  const line = grid(page, "Source of the code").getByRole("row", { selected: true });
  await expect(instruction).toContainText(hottest.text);
  await expect(instruction.locator("data")).toHaveAttribute("value", String(cost(hottest)));
  await expect(line).toContainText(lines[hottest.lines.at(-1)].text.trim());
  await expect(page.getByLabel("Selected instruction")).toContainText(/(loop at nests\.c:\d+.*){3}/);
  expect(await instruction.locator(".arrows .back").count()).toBe(3);

  const store = lines.find(({ text }) => text.includes("] = sum;"));
  await grid(page, "Source of the code").getByText("] = sum;").click();
  await expect(instruction).toContainText(instructions[store.hottest].text);

  const branch = instructions.find(({ target }, index) => target < index);
  await grid(page, "Assembly").getByText(branch.text).dblclick();
  await expect(instruction).toContainText(instructions[branch.target].address.toString(16));

  await page.getByRole("img", { name: "Cost along the code" }).click({ position: { x: 1, y: 10 } });
  await expect(instruction).toContainText(instructions[0].address.toString(16));
  await press(page, "h");
  await expect(instruction).toContainText(hottest.address.toString(16));
});

test("an inlined instruction leads to each of its lines", async ({ page, view }) => {
  await view(nests(), "view=code&code=norms");
  const line = grid(page, "Source of the code").getByRole("row", { selected: true });
  await expect(line).toContainText(/inlined|row\[i\]/);
  await page.getByLabel("Selected instruction").getByRole("button").first().click();
  await expect(line).toContainText("norm(a + row");
});

test("loops become rows of the tree, and of no other view", async ({ page, view }) => {
  await view(nests(), "view=top-down");
  await expect(page.getByText("loop at nests.c")).toHaveCount(0);
  await page.getByRole("button", { name: "Loops" }).click();
  await expect(page.getByText("loop at nests.c").first()).toBeVisible();
  await page.getByRole("tab", { name: "Flat" }).click();
  await settled(page);
  await expect(rowOf(page, "multiply")).toBeVisible();
  await expect(page.getByText("loop at nests.c")).toHaveCount(0);
});

test("an exported page has the hot code", async ({ page }) => {
  await page.goto(`${exported(nests())}#view=code&code=multiply`);
  await expect(grid(page, "Assembly")).toContainText("mulss");
  await expect(grid(page, "Source of the code")).toContainText("sum += a[");
});
