// Times the timeline of a running viewer, and prints one JSON object: node measure.js ADDRESS
/* global addEventListener, document, MutationObserver, performance, requestAnimationFrame, setTimeout, window */
import console from "node:console";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";
import { chromium } from "@playwright/test";

const VIEWPORT = { width: 1920, height: 1080 };
const SHORTEST_WINDOW_NS = 20_000;
/** Beyond the tiles that the page asks for ahead of time. */
const PAN_WIDTHS = 2;
const FASTEST_SCROLL_PIXELS = 160;
const PATIENCE_MS = 600_000;

/** Runs in the page. The canvas sets aria-busy whenever it is drawn, and its label names the window. */
function watchCanvas() {
  const watch = (window.watch = { inputAt: 0, drawn: [] });
  for (const type of ["wheel", "click"])
    addEventListener(type, (event) => (watch.inputAt = event.timeStamp), { capture: true, passive: true });
  let lastLabel;
  new MutationObserver(() => {
    const label = document.querySelector('.plot canvas[aria-busy="false"]')?.getAttribute("aria-label");
    if (!label || label === lastLabel) return;
    lastLabel = label;
    // Tiles are drawn within a frame, and the canvas is rasterised at its end, before the next task.
    setTimeout(() => watch.drawn.push(performance.now() - watch.inputAt));
  }).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
}

/** Runs in the page. */
async function scrollThrough(fastest) {
  const scroller = document.querySelector(".tracks-scroller");
  const range = scroller.scrollHeight - scroller.clientHeight;
  const step = Math.min(Math.max(range / 60, 1), fastest);
  const times = [];
  let before = await new Promise(requestAnimationFrame);
  for (let top = step; top < range + step; top += step) {
    scroller.scrollTop = top;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - before);
    before = now;
  }
  return times;
}

/** From the input until all its tiles are drawn. The first input is the navigation. */
async function timed(page, input) {
  await input();
  const drawn = await page.waitForFunction(() => window.watch.drawn.splice(0).at(-1), undefined, {
    polling: 20,
  });
  await page.waitForSelector('body[aria-busy="false"]');
  return drawn.jsonValue();
}

async function windowLength(page) {
  const label = await page.locator(".plot canvas").getAttribute("aria-label");
  const [from, to] = label.match(/-?[\d.]+/g).map(Number);
  return (to - from) * 1e9;
}

async function zoomAndPan(page) {
  const plot = await page.locator(".plot").boundingBox();
  const times = [];
  for (let direction = 1; (await windowLength(page)) > SHORTEST_WINDOW_NS; direction = -direction) {
    times.push(await timed(page, () => page.getByRole("button", { name: "Zoom in" }).click()));
    await page.mouse.move(plot.x + plot.width / 2, plot.y + 10);
    times.push(await timed(page, () => page.mouse.wheel(direction * PAN_WIDTHS * plot.width, 0)));
  }
  return times;
}

function chromiumPath() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  return process.env.CHROMIUM ?? onPath.find(existsSync);
}

async function measure(page, address) {
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript(watchCanvas);
  const firstPaint = await timed(page, () => page.goto(`${address.split("#")[0]}#view=timeline`));
  const steps = await zoomAndPan(page);
  if (steps.length > 0)
    await timed(page, () => page.getByRole("button", { name: "Show the whole run" }).click());
  const frames = await page.evaluate(scrollThrough, FASTEST_SCROLL_PIXELS);
  const rounded = (ms) => Math.round(ms * 10) / 10;
  return {
    first_paint_ms: rounded(firstPaint),
    step_ms: steps.map(rounded),
    scroll_frame_ms: frames.map(rounded),
  };
}

const [address] = process.argv.slice(2);
if (!address) {
  console.error("Usage: node measure.js ADDRESS, with the address that 'wavelens view' printed");
  process.exit(2);
}
const browser = await chromium.launch({ executablePath: chromiumPath() });
try {
  console.log(JSON.stringify(await measure(await browser.newPage({ viewport: VIEWPORT }), address)));
} finally {
  await browser.close();
}
