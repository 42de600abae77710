import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { SCRATCH } from "./support/recordings";
import { visitEveryView } from "./support/views";

function written(name: string, text: string) {
  mkdirSync(SCRATCH, { recursive: true });
  writeFileSync(join(SCRATCH, name), text);
  return join(SCRATCH, name);
}

function step(number: number) {
  const call = { ph: "X", pid: 1, tid: 1, ts: 100 * number };
  const args = { correlation: number, device: 0 };
  return [
    { ...call, cat: "cpu_op", name: `aten::op${number % 7}`, dur: 60 + (number % 7) },
    { ...call, cat: "cuda_runtime", name: "cudaLaunchKernel", dur: 5, args },
    { ...call, cat: "kernel", name: `kernel${number % 3}`, pid: 0, ts: call.ts + 9, dur: 30, args },
  ];
}

test("a PyTorch trace has every view, by wall time", async ({ page, view }) => {
  const traceEvents = Array.from({ length: 50 }, (_, number) => step(number)).flat();
  const trace = written("pytorch.json", JSON.stringify({ traceEvents }));
  await view(trace, "view=overview");
  await expect(page).toHaveTitle(/pytorch\.json/);
  await expect(page.getByRole("region", { name: "Top functions by their own wall time" })).toContainText(
    "aten::op6",
  );
  await expect(page.getByText("CPU time")).toHaveCount(0);
  await visitEveryView(page, trace);
});

test("folded stacks are counts, and have no timeline", async ({ page, view }) => {
  await view(written("stacks.txt", "main;solve 700\nmain;read 25\n"), "view=overview");
  const top = page.getByRole("region", { name: "Top functions by their own samples" });
  await expect(top.getByRole("listitem").first()).toHaveText(/^700\s*96\.6%\s*solve/);
  await page.getByRole("tab", { name: "Timeline" }).click();
  await expect(page.getByRole("alert")).toHaveCount(0);
});
