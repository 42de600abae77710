// Moving the timeline's window, and selecting time.
import { duration } from "../src/ui/format";
import { expect, test } from "./support/fixtures";
import { query } from "./support/product";
import { native } from "./support/recordings";
import {
  across,
  boxOf,
  button,
  canvas,
  details,
  dragBetween,
  fact,
  label,
  pointAt,
  selectedTime,
  shown,
  spans,
  thread,
  trackId,
} from "./support/timeline";

test("a dragged area has the totals that query gives, and its edges move", async ({ page, view }) => {
  await view(native(), "view=timeline");
  const { from: start, length } = await shown(page);
  const corner = (share: number, name: string) => pointAt(page, start + share * length, thread(page, name));
  const names = (await label(page, /^(left|right|middle) \(\d+\)$/).allTextContents()).map(
    (text) => text.split(" ")[0],
  );
  await dragBetween(page, await corner(0.2, names[0]), await corner(0.6, names[1]));
  const ids = names.slice(0, 2).map(trackId);
  await expect(page.getByRole("group", { name: "Selection" })).toContainText("2 tracks");
  const checkTotals = async (fromShare: number, toShare: number) => {
    const { from, to } = await selectedTime(page);
    expect((from - start) / length).toBeCloseTo(fromShare, 1);
    expect((to - start) / length).toBeCloseTo(toShare, 1);
    const where = `ts >= ${from} AND ts < ${to} AND track IN (${ids})`;
    const [{ cpu }] = query(
      native(),
      `SELECT sum(value) AS cpu FROM samples WHERE metric = 'cpu_time' AND ${where}`,
    );
    await expect(fact(page, "cpu_time")).toHaveText(duration(cpu));
    const solves = spans(native(), `name = 'solve' AND ${where}`);
    const cells = details(page)
      .getByRole("row", { name: /^solve / })
      .getByRole("cell");
    await expect(cells.nth(2)).toHaveText(String(solves.length));
    await expect(cells.nth(3)).toHaveText(duration(solves.reduce((sum, { dur }) => sum + dur, 0)));
  };
  await checkTotals(0.2, 0.6);

  const edge = await across(
    page.getByRole("main").getByRole("separator", { name: "End of the selection" }),
    0.5,
    100,
  );
  await dragBetween(page, edge, await across(canvas(page), 0.9));
  await checkTotals(0.2, 0.9);
  await page.goBack();
  await checkTotals(0.2, 0.6);

  const before = (await boxOf(details(page))).height;
  const splitter = await across(page.locator(".timeline > [role=separator]"), 0.5, 0);
  await dragBetween(page, splitter, { ...splitter, y: splitter.y - 50 });
  expect((await boxOf(details(page))).height).toBe(before + 50);

  await dragBetween(page, await across(canvas(page), 0.3), await across(canvas(page), 0.4));
  await expect(details(page).getByRole("heading", { level: 2 })).toContainText("on all tracks");
  const time = await selectedTime(page);
  await button(details(page), "Flame graph").click();
  await expect(page.getByRole("main", { name: "Flame graph" })).toBeVisible();
  expect(await selectedTime(page)).toEqual(time);
});

test("keys and the wheel move the window, and Back undoes a whole gesture", async ({ page, view }) => {
  await view(native(), "view=timeline");
  const whole = await shown(page);
  const hold = async (key: string, until: (now: typeof whole) => boolean) => {
    await page.keyboard.down(key);
    await expect.poll(async () => until(await shown(page)), { intervals: [30] }).toBe(true);
    await page.keyboard.up(key);
    return shown(page);
  };
  const pointer = await across(canvas(page), 0.25, 200);
  await page.mouse.move(pointer.x, pointer.y);
  const near = await hold("w", ({ length }) => length < whole.length / 8);
  const atPointer = ({ from, length }: typeof whole) => (from + length / 4 - whole.from) / whole.length;
  expect(atPointer(near)).toBeCloseTo(0.25, 2);
  const right = await hold("d", ({ from }) => from > near.from + near.length / 3);
  expect(right.length / near.length).toBeCloseTo(1, 1);
  await hold("a", ({ from }) => from < right.from - near.length / 5);
  await hold("s", ({ length }) => length > 2 * near.length);
  for (let i = 0; i < 3; i++) await page.goBack();
  await expect.poll(() => shown(page)).toEqual(near);
  await page.goBack();
  await expect.poll(() => shown(page)).toEqual(whole);

  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await expect.poll(async () => (await shown(page)).length).toBeLessThan(0.8 * whole.length);
  const zoomed = await shown(page);
  expect(atPointer(zoomed)).toBeCloseTo(0.25, 2);
  await page.mouse.wheel(100, 0);
  await expect.poll(async () => (await shown(page)).from).toBeGreaterThan(zoomed.from);
  await page.keyboard.down("Shift");
  await page.mouse.wheel(0, -2000);
  await page.keyboard.up("Shift");
  await expect.poll(async () => (await shown(page)).from).toBe(whole.from);
  await page.keyboard.press("0");
  await expect.poll(() => shown(page)).toEqual(whole);
});

test("two fingers zoom", async ({ page, view }) => {
  await view(native(), "view=timeline");
  const whole = await shown(page);
  const { x, y } = await across(canvas(page), 0.5, 200);
  const input = await page.context().newCDPSession(page);
  const fingers = (spread: number) => [-1, 1].map((side) => ({ x: x + side * spread, y }));
  await input.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(50) });
  for (const spread of [100, 200])
    await input.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(spread) });
  await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect.poll(async () => (await shown(page)).length / whole.length).toBeCloseTo(0.25, 1);
  await expect(details(page)).toHaveCount(0);
});

test("the minimap selects time in every view, and its handles move the window", async ({ page, view }) => {
  await view(native(), "view=timeline");
  const whole = await shown(page);
  const minimap = page.getByRole("group", { name: "Minimap" });
  const sweep = async (a: number, b: number, down = 35) =>
    dragBetween(page, await across(minimap, a, down), await across(minimap, b, down));
  const tenths = ({ from, to }: { from: number; to: number }) =>
    [from, to].map((ts) => Math.round((10 * (ts - whole.from)) / whole.length));
  await sweep(0.1, 0.6);
  await sweep(0.2, 0.4);
  expect(tenths(await selectedTime(page))).toEqual([2, 4]);
  expect(tenths(await shown(page))).toEqual([2, 4]);
  await sweep(0.3, 0.6, 8);
  expect(tenths(await shown(page))).toEqual([5, 7]);
  const handle = await across(minimap.getByRole("separator", { name: "End of the window" }), 0.5);
  await dragBetween(page, handle, await across(minimap, 0.9));
  expect(tenths(await shown(page))).toEqual([5, 9]);
  expect(tenths(await selectedTime(page))).toEqual([2, 4]);
  await page.goBack();
  await expect.poll(async () => tenths(await shown(page))).toEqual([5, 7]);

  await page.getByRole("tab", { name: "Flat" }).click();
  await sweep(0.1, 0.3);
  expect(tenths(await selectedTime(page))).toEqual([1, 3]);
  await sweep(0.3, 0.8);
  expect(tenths(await selectedTime(page))).toEqual([1, 8]);

  await page.keyboard.press("t");
  await expect(thread(page, "middle")).toBeVisible();
  await expect(details(page)).toHaveCount(0);
  await page.keyboard.press("0");
  await expect.poll(() => shown(page)).toEqual(whole);
});

test("an address with nonsense in it shows the whole run", async ({ page, view }) => {
  await view(
    native(),
    "view=timeline&window=9,3&sample=999,1,1,1&dense=x&pinned=9999&toggled=,&span=99999999",
  );
  await expect(button(page, "Show the whole run")).toBeDisabled();
  await expect(thread(page, "middle")).toBeVisible();
  await expect(details(page).getByRole("alert")).toBeVisible();
});
