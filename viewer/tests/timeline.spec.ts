// What the timeline draws, and what it says of the thing that is pointed at or found.
import { bytes, duration } from "../src/ui/format";
import { expect, settled, test } from "./support/fixtures";
import { query, report } from "./support/product";
import { exported, gpu, native } from "./support/recordings";
import {
  boxOf,
  button,
  canvas,
  details,
  expectState,
  fact,
  hoverWhere,
  label,
  lane,
  pixelsAround,
  type Point,
  pointAt,
  selectedTime,
  shown,
  type Span,
  spans,
  state,
  thread,
  trackId,
  windowAround,
} from "./support/timeline";

test("a span has a tooltip, details and a histogram that agree with query and report", async ({
  page,
  view,
}) => {
  const span = spans(native(), `name = 'solve' AND track = ${trackId("middle")}`)[3];
  await view(native(), windowAround(span));
  await expect(details(page)).toHaveCount(0);
  const { x, y } = await pointAt(page, span.ts + span.dur / 2, lane(page, "middle", "regions"), 1);
  await page.mouse.move(x, y);
  await expect(page.getByRole("tooltip")).toContainText(`solve${duration(span.dur)} from`);

  await page.mouse.click(x, y);
  await expectState(page, "span").toBe(String(span.id));
  await expect(fact(page, "Duration")).toHaveText(duration(span.dur));
  const { rows } = report(native(), "--view", "regions");
  const { count, total } = rows.find(({ name }: Span) => name === "solve");
  await expect(details(page)).toContainText(`${count} spans, ${duration(total)} in all`);
  const bins = details(page).getByRole("list", { name: "Histogram" }).getByRole("listitem");
  const counts = await bins.evaluateAll((all) => all.map((bin) => parseInt(bin.title.split(": ")[1])));
  expect(counts.reduce((a, b) => a + b)).toBe(count);
  await expect(bins.and(page.locator("[aria-current=true]"))).toHaveAccessibleName(/: [1-9]\d* spans?$/);

  await page.keyboard.press("z");
  expect((await shown(page)).length / span.dur).toBeCloseTo(1.2, 1);
  await button(page, "Select its time").click();
  expect(await selectedTime(page)).toEqual({ from: span.ts, to: span.ts + span.dur });
  await page.goBack();
  await button(page, "In its table").click();
  expect(await state(page)).toMatchObject({ view: "tables/regions", row: "solve" });
});

test("the flame chart shows what a thread ran, and tells waiting from running", async ({ page, view }) => {
  const track = trackId("middle");
  const [sample] = query(
    native(),
    `SELECT ts FROM samples s JOIN frames USING (stack) WHERE track = ${track}
     AND metric = 'wait_time' AND function = 'publish' ORDER BY min(value,
       ts - (SELECT max(ts) FROM samples WHERE track = ${track} AND ts < s.ts)
          - (SELECT total(value) FROM samples WHERE track = ${track} AND ts = s.ts AND metric = 'runnable_time')
     ) DESC LIMIT 1`,
  );
  await view(native(), `view=timeline&window=${sample.ts - 25e6},${sample.ts + 25e6}`);
  const y = (await boxOf(lane(page, "middle", "call stacks"))).y + 4;
  const shades = async (point: Point) => new Set((await pixelsAround(page, point, 6)).map(({ red }) => red));
  expect((await shades(await hoverWhere(page, y, /waiting in /))).size).toBeGreaterThan(1);
  const running = await hoverWhere(page, y, /running in multiply/);
  expect((await shades(running)).size).toBe(1);

  await page.mouse.click(running.x, running.y);
  const path = details(page).getByRole("list", { name: "Call path" });
  await expect(path).toHaveText(/^multiplysolver\.c:\d+(solve|assemble)solver\.c:\d+work.*main/);
  await page.reload();
  await expect(path).toContainText("multiply");
  await button(page, "Close the details").click();
  await expect(details(page)).toHaveCount(0);
});

test("a counter gives its value under the pointer", async ({ page, view }) => {
  const points = query(native(), "SELECT ts, value FROM counters WHERE name = 'residual' ORDER BY ts");
  const [{ ts, value }, next] = points.slice(3);
  await view(native(), `view=timeline&window=${ts - 1000},${next.ts + 1000}`);
  for (const name of ["middle", "left", "right"]) await button(thread(page, name), "Close").click();
  await button(label(page, /^Counters$/), "Open").click();
  await settled(page);
  const { x, y } = await pointAt(page, (ts + next.ts) / 2, label(page, /: residual$/));
  await page.mouse.move(x, y);
  await expect(page.getByRole("tooltip")).toContainText(`residual${Number(value.toPrecision(4))} at`);
});

test("a search dims the rest, steps through matches, and says when there are none", async ({
  page,
  view,
}) => {
  const kernels = spans(gpu(), "name = 'brighten'");
  const blur = spans(gpu(), "name = 'blur'")[0];
  await view(gpu(), windowAround(blur));
  const onBlur = await pointAt(page, blur.ts + blur.dur * 0.9, label(page, /queue 1$/));
  const opacity = async () => Math.min(...(await pixelsAround(page, onBlur, 4)).map(({ alpha }) => alpha));
  expect(await opacity()).toBe(255);
  await page.keyboard.press("/");
  await page.keyboard.type("BRIGHTEN");
  await expectState(page, "q").toBe("BRIGHTEN");
  expect(await opacity()).toBeLessThan(100);

  // A sample may have the name too, in the compiled kernel.
  const stepToSpan = async (key: string) => {
    for (;;) {
      const before = page.url();
      await page.keyboard.press(key);
      await expect(page).not.toHaveURL(before);
      const { span } = await state(page);
      if (span) return Number(span);
    }
  };
  expect(await stepToSpan("Enter")).toBe(kernels[0].id);
  expect(await stepToSpan("Enter")).toBe(kernels[1].id);
  expect(await stepToSpan("Shift+Enter")).toBe(kernels[0].id);
  expect(await stepToSpan("Shift+Enter")).toBe(kernels[9].id);
  const { from, to } = await shown(page);
  expect([from <= kernels[9].ts, kernels[9].ts < to]).toEqual([true, true]);

  await page.keyboard.type(" nothing");
  await expect(page.getByRole("status", { name: "Matches" })).toContainText("No span or function matches");
});

test("a link with a search goes to the first match, whose cause and effect are links", async ({
  page,
  view,
}) => {
  const [copy] = spans(gpu(), "name = 'device to host'");
  const [call] = spans(gpu(), `id = (SELECT from_span FROM links WHERE to_span = ${copy.id})`);
  await view(gpu(), `view=timeline&q=device to host&seek=0&toggled=0`);
  await expectState(page, "span").toBe(String(copy.id));
  await expect(label(page, /queue 1$/)).toBeInViewport();
  await expect(fact(page, "Size")).toHaveText(bytes(copy.bytes));
  await expect(details(page).getByRole("list", { name: "Call path" })).toContainText("filter");
  await button(fact(page, "Cause"), call.name).click();
  await expect(fact(page, "Duration")).toHaveText(duration(call.dur));
  await button(fact(page, "Effect"), copy.name).click();
  await expectState(page, "span").toBe(String(copy.id));
});

test("an arrow joins a launch to its kernel", async ({ page, view }) => {
  const kernel = spans(gpu(), "name = 'brighten'")[4];
  const [call] = spans(gpu(), `id = (SELECT from_span FROM links WHERE to_span = ${kernel.id})`);
  await view(gpu(), windowAround({ ...call, dur: kernel.ts - call.ts }));
  const tail = await pointAt(page, call.ts, label(page, /: GPU calls$/));
  const head = await pointAt(page, kernel.ts, label(page, /queue 1$/));
  // It crosses the empty line above the thread's states.
  const y = (await boxOf(thread(page, "blur").nth(1))).y + 3;
  const x = tail.x + ((head.x - tail.x) * (y + 0.5 - tail.y)) / (head.y - tail.y);
  const inkNear = async (middle: number) =>
    Math.max(
      ...(await pixelsAround(page, { x: middle, y }, 20)).map(({ alpha, red }) => (red < 100 ? alpha : 0)),
    );
  const faint = await inkNear(x);
  expect(faint).toBeGreaterThan(0);
  await page.mouse.click(head.x + 1, head.y);
  await expect(fact(page, "Cause")).toContainText(call.name);
  await expect.poll(() => inkNear(x)).toBeGreaterThan(faint);
});

test("an exported page draws and explains a span at any scale", async ({ page }) => {
  const span = spans(native(), `name = 'solve' AND track = ${trackId("middle")}`)[7];
  const middle = span.ts + Math.round(span.dur / 2);
  await page.goto(`${exported(native())}#view=timeline&window=${middle},${middle + 5000}`);
  await expect(canvas(page)).toHaveAttribute("aria-busy", "false");
  const { x, y } = await pointAt(page, middle + 2500, lane(page, "middle", "regions"), 1);
  await page.mouse.click(x, y);
  await expect(fact(page, "Duration")).toHaveText(duration(span.dur));
  await expect(page.getByRole("alert")).toHaveCount(0);
});
