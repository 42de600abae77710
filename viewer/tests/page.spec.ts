import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, settled, test } from "./support/fixtures";
import { downloaded, grid, press, totalOf } from "./support/grids";
import { report, startViewer, WAVELENS, wavelens } from "./support/product";
import { exported, gpu, native, recorded, SCRATCH } from "./support/recordings";
import { visitEveryView } from "./support/views";

for (const recording of [native, gpu]) {
  test(`the exported page of the ${recording.name} run has every view, and asks for nothing`, async ({
    page,
  }) => {
    const requests: string[] = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(exported(recording()));
    await visitEveryView(page, recording());
    expect(requests).toEqual([exported(recording())]);
  });
}

test("an exported page has source and CSV, and says what is off", async ({ page }) => {
  await page.goto(`${exported(native())}#view=source&from=0&to=1000000`);
  await expect(grid(page, "Source")).toContainText("product * 1.0000001");
  expect(await totalOf(page)).toBe(report(native()).total);
  await expect(page.getByRole("figure")).toContainText("Across 3 threads");
  await expect(page.getByRole("button", { name: "Focus" })).toBeDisabled();
  expect(await downloaded(page, page.getByRole("button", { name: "CSV" }))).toBe(
    wavelens("report", native(), "--view", "lines", "--format", "csv"),
  );
  await page.getByRole("button", { name: "What it leaves out" }).click();
  await expect(page.getByRole("dialog")).toContainText("do not follow a selection");
});

test("recorded text stays text", async ({ page, view }) => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  const recording = recorded("markup", () => {
    const script = join(SCRATCH, "<b>bold.py");
    writeFileSync(
      script,
      `def f(): return sum(range(20_000_000))  # ${markup}\nf.__code__ = f.__code__.replace(co_qualname='${markup}')\nf()\n`,
    );
    return ["--", "/usr/bin/python3", script, markup];
  });
  for (const url of [await view(recording), exported(recording)]) {
    await page.goto(url);
    for (const key of "123456789") {
      await settled(page);
      await press(page, key);
      await expect(page.locator("#app :is(img, b, script)")).toHaveCount(0);
      if ("145678".includes(key)) await expect(page.locator("main")).toContainText(markup);
    }
  }
});

test("a recording that is still being written opens, and grows on request", async ({ page, view }) => {
  mkdirSync(SCRATCH, { recursive: true });
  const recording = join(SCRATCH, "live.wl");
  const script = "import select\nwhile not select.select([0], [], [], 0.02)[0]: sum(range(300_000))";
  const recorder = spawn(WAVELENS, ["record", "--force", "-o", recording, "--", "python3", "-c", script], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  try {
    await expect(() => expect(report(recording).total).toBeGreaterThan(0)).toPass();
    await view(recording, "view=flat");
    const early = await totalOf(page);
    await expect(page.getByRole("button", { name: "Load it" })).toBeVisible();
    recorder.stdin.end();
    await once(recorder, "exit");
    await page.getByRole("button", { name: "Load it" }).click();
    await expect.poll(() => totalOf(page)).toBe(report(recording).total);
    expect(early).toBeLessThan(report(recording).total);
    await expect(page.getByText(/unfinished|has changed/)).toHaveCount(0);
  } finally {
    recorder.stdin.end();
  }
});

test("a recording that is replaced can be loaded again", async ({ page, view }) => {
  const recording = recorded("replaced", () => ["--", "true"]);
  await view(recording);
  wavelens("record", "--force", "-o", recording, "--", "echo", String(Date.now()));
  await page.reload();
  await page.getByRole("button", { name: "Load it" }).click();
  await expect(page.getByRole("region", { name: "What ran" })).toContainText(report(recording).command);
  await expect(page.getByRole("button", { name: "Load it" })).toHaveCount(0);
});

test("a question that failed can be asked again", async ({ page, view }) => {
  await view(native());
  await page.route("**/api/ask", (route) => route.abort());
  await page.getByRole("tab", { name: "Flat" }).click();
  await expect(page.getByRole("alert")).toBeVisible();
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(grid(page, "Functions")).toBeVisible();
});

test("keys are listed, and the theme is the system's until it is changed", async ({ page, view }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await view(native());
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await page.getByRole("button", { name: "Light" }).click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await settled(page);
  await press(page, "?");
  await expect(page.getByRole("dialog")).toContainText("Follow the hot path");
  await press(page, "Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("an empty selection, a foreign address and a server that has gone are each explained", async ({
  page,
}) => {
  const { address, stop } = await startViewer(native());
  try {
    await page.goto(`${address}#view=flame&from=900000000000&to=900000000001`);
    await expect(page.getByText("Nothing in the selection has any cpu_time")).toBeVisible();
    await page.goto(`${address}#view=flat&focus=1`);
    await expect(page.getByRole("alert")).toContainText("a function that this recording lacks");
    await page.getByRole("button", { name: "Undo focus" }).click();
    await expect(grid(page, "Functions")).toBeVisible();
  } finally {
    stop();
  }
  await page.getByRole("tab", { name: "Source" }).click();
  await expect(page.getByRole("alert")).toContainText("server does not answer");
});
