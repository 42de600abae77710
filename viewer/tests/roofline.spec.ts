import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { SCRATCH } from "./support/recordings";

const MATRIX = "SQ_INSTS_VALU_MFMA_MOPS_F32";

function workload() {
  const folder = join(SCRATCH, "roofline");
  mkdirSync(folder, { recursive: true });
  const rows = [
    `Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp,FETCH_SIZE,WRITE_SIZE,${MATRIX}`,
    "0,gemm,0,1000,101000,1000,1000,4000000",
    "1,axpy,0,200000,250000,30000,10000,20000",
    "2,copy,0,300000,310000,4000,4000,0",
  ];
  writeFileSync(join(folder, "pmc_perf.csv"), rows.join("\n") + "\n");
  writeFileSync(join(folder, "roofline.csv"), "device,HBMBw,FP32Flops,MFMAF32Flops\n0,1000,20000,40000\n");
  return folder;
}

test("kernels lie under the roofs, and a click selects one's row", async ({ page, view }) => {
  await view(workload(), "view=roofline");
  const plot = page.getByRole("group", { name: "Roofline" });
  await expect(plot).toContainText("memory 1.00 TB/s");
  await expect(plot).toContainText("matrix_fp32 40,000");
  const point = (name: string) => plot.locator("circle", { hasText: name });
  await expect(point("gemm")).toContainText("51.2% of the matrix_fp32 roof");
  await expect(point("copy")).toHaveAttribute("fill", "transparent");
  const place = async (name: string, axis: string) => Number(await point(name).getAttribute(axis));
  expect(await place("gemm", "cx")).toBeGreaterThan(await place("axpy", "cx"));
  expect(await place("gemm", "cy")).toBeLessThan(await place("axpy", "cy"));
  await point("axpy").click();
  await expect(page.getByRole("row", { selected: true })).toContainText("axpy");
});
