import { join } from "node:path";
import { mkdirSync, writeFileSync } from "node:fs";
import { expect, settled, test } from "./support/fixtures";
import { wavelens } from "./support/product";
import { compile, exported, SCRATCH } from "./support/recordings";

test("a crash opens on its stacks, beside what led up to it", async ({ page, view }) => {
  const [program, recording] = [compile("viewer/tests/programs/crash.c"), join(SCRATCH, "crash.wl")];
  wavelens("catch", "-qfo", recording, "--", "sh", "-c", 'ulimit -c 0; "$0"; true', program);
  await view(recording);
  const crash = page.getByRole("region", { name: "Crash: SIGSEGV: address not mapped, at 0x10" });
  await expect(crash.getByRole("list", { name: "Stack" }).first()).toContainText(
    /solve\s*crash\.c:\d+\s*main/,
  );
  const before = page.getByRole("region", { name: "What led up to it" });
  await expect(before.getByRole("button", { name: "region <b>step" })).toHaveCount(3);
  await before.getByRole("button", { name: "mark last words" }).click();
  await expect(page).toHaveURL(/view=timeline.*window=|window=.*view=timeline/);

  await page.goto(exported(recording));
  await settled(page);
  await expect(crash).toContainText("crashed");
});

test("a debug agent's log has its waves, their code and their registers", async ({ page, view }) => {
  const wave = (number: number) => `wave_${number}: pc=0x1008 (stopped, reason: ASSERT_TRAP)
scalar registers:
    s0: c0de000${number}
Disassembly for function scale(float*):
/src/scale.hip:
12  __builtin_trap();
    0x1004 <+4>:    s_nop 0
 => 0x1008 <+8>:    s_trap 2
End of disassembly.
`;
  mkdirSync(SCRATCH, { recursive: true });
  writeFileSync(join(SCRATCH, "agent.log"), wave(1) + wave(2));
  await view(join(SCRATCH, "agent.log"));
  await expect(page.getByRole("region", { name: /^GPU fault/ })).toContainText(/2 waves.*scale\.hip:12/);
  await expect(page.getByLabel("Disassembly").locator("[aria-current=true]")).toContainText("s_trap 2");
  await page.getByRole("button", { name: "Registers and memory of wave 1" }).click();
  await expect(page.getByLabel("scalar registers")).toContainText("s0: c0de0001");
});
