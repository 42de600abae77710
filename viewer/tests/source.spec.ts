import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { downloaded, grid, press, rowOf, rowsOf, selectedRow } from "./support/grids";
import { report, wavelens } from "./support/product";
import { compile, gpu, native, python, recorded, SCRATCH } from "./support/recordings";

for (const [recording, name, code] of [
  [native, "multiply", "product * 1.0000001"],
  [python, "make_text", "json.dumps("],
] as const) {
  test(`${name} leads to its source, with the report's cost for the line`, async ({ page, view }) => {
    await view(recording(), `view=flat&q=${name}`);
    await rowOf(page, name).dblclick();
    const line = grid(page, "Source").getByRole("row", { selected: true });
    await expect(line).toContainText(code);
    const number = Number(await line.getByRole("gridcell").nth(2).textContent());
    const { rows } = report(recording(), "--view", "lines");
    const { inclusive, file } = rows.find((row) => row.function === name && row.line === number);
    await expect(line.locator("data").first()).toHaveAttribute("value", String(inclusive));
    const exclusive = rows
      .filter((row) => row.file === file && row.line === number)
      .reduce((sum, row) => sum + row.exclusive, 0);
    await expect(line.locator("data").last()).toHaveAttribute("value", String(exclusive));
  });
}

test("a file that only calls what is hot has its text", async ({ page, view }) => {
  const recording = recorded("caller", () => {
    writeFileSync(
      join(SCRATCH, "callee.py"),
      "import os\ndef work():\n    sum(range(20_000_000))\n    os._exit(0)\n",
    );
    writeFileSync(join(SCRATCH, "caller.py"), "import callee\ncallee.work()\n");
    return ["--", "python3", join(SCRATCH, "caller.py")];
  });
  await view(recording, "view=source");
  await grid(page, "Files").getByText("caller.py").click();
  await expect(selectedRow(page).last()).toContainText("callee.work()");
});

test("without its text a file still has its lines", async ({ page, view }) => {
  await view(
    recorded("no-source", () => ["--no-source", "--", compile("examples/heat.cpp", "-std=c++20")]),
    "view=source",
  );
  await expect(page.getByText("lacks this file's text")).toBeVisible();
  expect((await rowsOf(grid(page, "Source"))).length).toBeGreaterThan(0);
});

const TABLES = [
  [gpu, "kernels", ["total", "percent", "count", "mean"]],
  [gpu, "copies", ["total", "percent", "count", "bytes"]],
  [gpu, "gpu-api", ["total", "percent", "count", "mean"]],
  [gpu, "devices", ["time"]],
  [native, "regions", ["total", "percent", "exclusive", "count"]],
  [native, "locks", ["wait_time"]],
  [native, "heap", ["alloc_bytes"]],
  [native, "waiting", ["wall_time"]],
  [native, "threads", ["value", "percent", "tid"]],
] as const;

for (const [recording, name, columns] of TABLES) {
  test(`the table of ${name} is the report's`, async ({ page, view }) => {
    await view(recording(), `view=tables/${name}`);
    const [expected] = report(recording(), "--view", name).rows;
    const [{ values }] = await rowsOf(page.getByRole("grid").first());
    expect(values.slice(0, columns.length)).toEqual(columns.map((column) => expected[column]));
  });
}

test("a kernel leads to its launch's line, its callers and its CSV", async ({ page, view }) => {
  await view(gpu());
  await page.getByRole("region", { name: "Top GPU work" }).getByText("brighten").click();
  expect((await rowsOf(grid(page, "By call path"))).map(({ name }) => name)).toEqual(["brighten"]);
  expect(await downloaded(page, page.getByRole("button", { name: "CSV" }).first())).toBe(
    wavelens("report", gpu(), "--view", "kernels", "--format", "csv"),
  );
  const { total } = report(gpu(), "--view", "kernels").rows.find(({ name }) => name === "brighten");

  await page
    .getByRole("listitem")
    .filter({ hasText: /^filter/ })
    .getByText("blur.c")
    .click();
  await expect(selectedRow(page).last()).toContainText("launch(brighten, pixels)");
  await expect(selectedRow(page).last().locator("data").first()).toHaveAttribute("value", String(total));
  await page.goBack();
  await page.getByRole("button", { name: "Callers" }).click();
  await expect(selectedRow(page).locator("data").last()).toHaveAttribute("value", String(total));
  await press(page, "o");
  await expect(selectedRow(page).last()).toContainText("clEnqueueNDRangeKernel");
  await page.goBack();
  await expect(grid(page, "bottom-up")).toBeVisible();
  await expect(page.getByRole("region", { name: "Selected function" })).toContainText("brighten");
  await press(page, "i");
  await expect(page).toHaveURL(/span=\d+/);
});
