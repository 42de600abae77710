import type { Locator, Page } from "@playwright/test";
import { bytes, duration } from "../src/ui/format";
import { expect, settled, test } from "./support/fixtures";
import { query, report } from "./support/product";
import { exported, gpu, native, recorded } from "./support/recordings";

interface Span {
  id: number;
  ts: number;
  dur: number;
  track: number;
  name: string;
  bytes: number;
}

interface Point {
  x: number;
  y: number;
}

const LEVEL_HEIGHT = 16;
const MARKUP = "<img src=x onerror=alert(1)>";

/** 150 threads. The last runs a function whose name is markup, at the foot of 200 frames. */
const crowd = () =>
  recorded("crowd", () => [
    "--",
    "python3",
    "-c",
    `import threading, time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: sum(range(500))
marked = type(spin)(spin.__code__.replace(co_name="${MARKUP}", **(
    {"co_qualname": "${MARKUP}"} if hasattr(spin.__code__, "co_qualname") else {})), globals())
def descend(depth):
    descend(depth - 1) if depth else marked(0.1)
for target, argument in [(spin, 0.008)] * 149 + [(descend, 200)]:
    thread = threading.Thread(target=target, args=[argument])
    thread.start()
    thread.join()`,
  ]);

const state = (page: Page) =>
  page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
const expectState = (page: Page, key: string) => expect.poll(async () => (await state(page))[key]);
const canvas = (page: Page) => page.getByRole("img", { name: /^Tracks from/ });
const label = (page: Page, name: string | RegExp) => page.getByRole("treeitem", { name });
const thread = (page: Page, name: string) => label(page, new RegExp(`^${name} \\(\\d+\\)$`));
const lane = (page: Page, name: string, kind: string) =>
  label(page, new RegExp(`^${name} \\(\\d+\\): ${kind}$`));
const details = (page: Page) => page.getByRole("region", { name: "Details" });
const fact = (page: Page, name: string) => details(page).locator(`dt:text-is("${name}") + dd`);
const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });

const spans = (recording: string, where: string): Span[] =>
  query(recording, `SELECT * FROM spans WHERE ${where} ORDER BY ts`);
const trackId = (name: string): number =>
  query(native(), `SELECT id FROM tracks WHERE kind = 'thread' AND name = '${name}'`)[0].id;
const windowAround = ({ ts, dur }: Span) => `view=timeline&window=${ts - dur},${ts + 2 * dur}`;

async function boxOf(locator: Locator) {
  const box = await locator.boundingBox();
  if (!box) throw new Error(`${locator} is not on the screen`);
  return box;
}

/** As the canvas's label gives it, which is to within a pixel. */
async function shown(page: Page) {
  const text = (await canvas(page).getAttribute("aria-label")) ?? "";
  const [from, to] = [...text.matchAll(/-?[\d.]+/g)].map(([seconds]) => Number(seconds) * 1e9);
  return { from, to, length: to - from };
}

/** At a time, in a level of the row that has this label. */
async function pointAt(page: Page, ts: number, row: Locator, level = 0): Promise<Point> {
  const [{ from, length }, plot, { y }] = [await shown(page), await boxOf(canvas(page)), await boxOf(row)];
  return { x: plot.x + (plot.width * (ts - from)) / length, y: y + 11 + level * LEVEL_HEIGHT };
}

async function across(locator: Locator, share: number, down = 10): Promise<Point> {
  const { x, y, width } = await boxOf(locator);
  return { x: x + width * share, y: y + down };
}

async function dragBetween(page: Page, start: Point, end: Point) {
  await page.mouse.move(start.x, start.y);
  await page.mouse.down();
  await page.mouse.move(end.x, end.y, { steps: 3 });
  await page.mouse.up();
  await settled(page);
}

/** A line of them, with the point in its middle. */
async function pixelsAround(page: Page, point: Point, count: number) {
  const values = await canvas(page).evaluate(
    (element: HTMLCanvasElement, { x, y, count }) => {
      const { left, top } = element.getBoundingClientRect();
      return [
        ...(element.getContext("2d")?.getImageData(x - left - count / 2, y - top, count, 1).data ?? []),
      ];
    },
    { ...point, count },
  );
  return Array.from({ length: count }, (_, i) => ({ red: values[4 * i], alpha: values[4 * i + 3] }));
}

/** Samples fall differently in each run. This finds a point whose tooltip matches, as those beside it do. */
async function hoverWhere(page: Page, y: number, pattern: RegExp): Promise<Point> {
  const matchesAt = async (x: number) => {
    await page.mouse.move(x, y);
    return pattern.test((await page.getByRole("tooltip").allTextContents()).join());
  };
  const plot = await boxOf(canvas(page));
  for (let i = 0; i < 200; i++) {
    const x = Math.round(plot.x + 10 + ((plot.width / 2 + i * 97) % (plot.width - 20)));
    if ((await matchesAt(x - 7)) && (await matchesAt(x + 7)) && (await matchesAt(x))) return { x, y };
  }
  throw new Error(`no tooltip matches ${pattern}`);
}

async function selectedTime(page: Page) {
  const { from, to } = await state(page);
  return { from: Number(from), to: Number(to) };
}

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

test("labels select, close and pin tracks", async ({ page, view }) => {
  await view(native(), "view=timeline");
  for (const { thread: name, value } of report(native(), "--view", "threads").rows) {
    await expect(thread(page, name)).toContainText(duration(value));
    await button(thread(page, name), "Close").click();
    await expect(lane(page, name, "regions")).toHaveCount(0);
  }
  const selected = label(page, /./).and(page.locator("[aria-selected=true]"));
  await thread(page, "middle").click();
  await expectState(page, "tracks").toBe(String(trackId("middle")));
  await thread(page, "right").click({ modifiers: ["Control"] });
  await expect(selected).toHaveText([/middle/, /right/]);
  await thread(page, "middle").click({ modifiers: ["Control"] });
  await expect(selected).toHaveText([/right/]);
  await thread(page, "right").click({ modifiers: ["Shift"] });
  await expect(selected).toHaveText([/middle/, /left/, /right/]);
  await thread(page, "solver").click();
  await expectState(page, "tracks").toBe("0-3");
  await expect(fact(page, "cpu_time")).toHaveText(duration(report(native()).total));

  await hoverWhere(page, (await boxOf(thread(page, "left"))).y + 11, /(running|waiting|runnable)left/);

  await button(thread(page, "right"), "Pin").click();
  await page.reload();
  await expect(label(page, /./).first()).toHaveAccessibleName(/^right/);
  await expect(thread(page, "left")).toHaveAttribute("aria-expanded", "false");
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

test("many tracks scroll below a pinned one, and deep stacks unfold", async ({ page, view }) => {
  const [{ tid }] = query(
    crowd(),
    "SELECT tid FROM samples JOIN frames USING (stack) WHERE function = 'descend' LIMIT 1",
  );
  await view(crowd(), "view=timeline");
  const deep = label(page, new RegExp(`\\(${tid}\\)$`));
  const stacks = label(page, `(${tid}): call stacks`);
  await button(deep, "Pin").click();
  const { y } = await boxOf(deep);
  const top = await label(page, /./).allTextContents();
  expect(top.length).toBeLessThan(50);
  await page.mouse.wheel(0, 2000);
  await expect.poll(() => label(page, /./).allTextContents()).not.toEqual(top);
  expect((await boxOf(deep)).y).toBe(y);

  await button(deep, "Pin").click();
  await page.keyboard.press("/");
  await page.keyboard.type("onerror");
  await page.keyboard.press("Enter");
  await expect(stacks).toBeInViewport();
  await expect(details(page).getByRole("list", { name: "Call path" })).toContainText(MARKUP);
  await expect(page.locator("img")).toHaveCount(0);
  const scroller = page.locator(".tracks-scroller");
  const height = () => scroller.evaluate((element) => element.scrollHeight);
  const folded = await height();
  const levels = parseInt((await stacks.getByText(/ of 2\d\d levels/).textContent()) ?? "");
  await button(stacks, "More levels").click();
  await expect.poll(height).toBe(folded + levels * LEVEL_HEIGHT);
  await stacks.getByRole("button", { name: /^Show all 2\d\d levels/ }).click();
  await expect.poll(height).toBeGreaterThan(folded + 180 * LEVEL_HEIGHT);

  const scrollTop = () => scroller.evaluate((element) => element.scrollTop);
  await button(page, "Close the details").click();
  await scroller.evaluate((element) => element.scrollBy(0, 1500));
  await expect.poll(async () => (await boxOf(deep)).y).toBe(y);
  const before = await scrollTop();
  await page.getByRole("tab", { name: "Flat" }).click();
  await page.goBack();
  await expect.poll(scrollTop).toBe(before);
});

test("dense mode fits every thread, at the chosen depth", async ({ page, view }) => {
  const threads = query(crowd(), "SELECT DISTINCT track FROM samples ORDER BY track");
  const [deep] = query(
    crowd(),
    `SELECT track, tid, min(ts) AS first, max(ts) AS last, min(depth) AS depth
     FROM samples JOIN frames USING (stack) WHERE function = 'descend' AND metric = 'cpu_time'`,
  );
  await view(crowd(), `view=timeline&window=${deep.first},${deep.last}`);
  await button(page, "Dense").click();
  await page.getByRole("slider", { name: "Stack depth" }).fill(String(deep.depth));
  const legend = page.getByRole("list", { name: "Legend" });
  await expect(legend.getByRole("listitem").first()).toHaveText("descend");
  await settled(page);
  const colors = await legend
    .locator(".swatch")
    .evaluateAll((all) => all.map(({ style }) => style.background));
  expect(new Set(colors).size).toBe(colors.length);

  const plot = await boxOf(canvas(page));
  const axisHeight = 28;
  const row = threads.findIndex(({ track }: Span) => track === deep.track);
  const y = plot.y + axisHeight + ((plot.height - axisHeight) * (row + 0.5)) / threads.length;
  const { x } = await hoverWhere(page, y, new RegExp(`^descend.*\\(${deep.tid}\\)$`));
  expect((await pixelsAround(page, { x, y }, 6)).filter(({ alpha }) => alpha > 0).length).toBeGreaterThan(2);
  await button(page, "Shallower").click();
  await expect(legend.getByRole("listitem").first()).toHaveText(/run$/);

  await dragBetween(
    page,
    { x: plot.x + 100, y: plot.y + axisHeight + 1 },
    { x: plot.x + 300, y: plot.y + plot.height - 1 },
  );
  await expect(page.getByRole("group", { name: "Selection" })).toContainText(`${threads.length} tracks`);
  await page.keyboard.press("e");
  await expect(page.getByRole("tree", { name: "Tracks" })).toBeVisible();
});

test("tiles that fail are told of, while the old ones stay, and can be asked again", async ({
  page,
  view,
}) => {
  await view(crowd(), "view=timeline&dense=1");
  const inked = () =>
    canvas(page).evaluate((element: HTMLCanvasElement) => {
      const pixels =
        element.getContext("2d")?.getImageData(0, 30, element.width, element.height - 30).data ?? [];
      return pixels.filter((value, i) => i % 4 === 2 && value > 0 && value < 230).length;
    });
  await page.route("**/api/ask", (route) => route.abort());
  await button(page, "Zoom in").click();
  await expect(page.getByRole("alert")).toContainText("The server does not answer");
  expect(await inked()).toBeGreaterThan(500);
  await page.unroute("**/api/ask");
  await button(page, "Try again").click();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(canvas(page)).toHaveAttribute("aria-busy", "false");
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
