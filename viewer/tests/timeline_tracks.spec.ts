// Arranging the timeline's tracks, few or many.
import { duration } from "../src/ui/format";
import { expect, settled, test } from "./support/fixtures";
import { query, report } from "./support/product";
import { native, recorded } from "./support/recordings";
import {
  boxOf,
  button,
  canvas,
  details,
  dragBetween,
  expectState,
  fact,
  hoverWhere,
  label,
  lane,
  LEVEL_HEIGHT,
  pixelsAround,
  type Span,
  thread,
  trackId,
} from "./support/timeline";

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
