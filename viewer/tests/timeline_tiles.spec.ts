// The timeline's cache of tiles, against a source that answers when it is told to.
import { expect, test } from "@playwright/test";
import { NotExported, Problem } from "../src/api/source";
import { type Layout, TILE_BUCKETS } from "../src/api/timeline";
import { Scale } from "../src/timeline/scale";
import { TileCache } from "../src/timeline/tile_cache";

const LAYOUT: Layout = {
  start: -TILE_BUCKETS * 2 ** 10,
  end: TILE_BUCKETS * 2 ** 10,
  lanes: [],
  cpu: [],
  gpu: [],
  finest_level: 2,
  coarsest_level: 10,
};

interface Data {
  name: string;
  isExact?: boolean;
  weight?: number;
}

/** Tiles are named "level/index". */
function setUp(isPrefetched = false) {
  const open = new Map<string, { signal: AbortSignal; settle: (data: Data | Promise<Data>) => void }>();
  const asked: string[] = [];
  const cache = new TileCache<object, Data>(LAYOUT, {
    ask: ({ level, index }, signal) =>
      new Promise((settle) => {
        asked.push(`${level}/${index}`);
        open.set(`${level}/${index}`, { signal, settle });
      }),
    isExact: (data) => data.isExact ?? false,
    weigh: (data) => data.weight ?? 0,
    isPrefetched,
  });
  const settle = async (name: string, outcome: Data | Promise<Data>) => {
    open.get(name)?.settle(outcome);
    await new Promise(setImmediate);
  };
  return {
    cache,
    newlyAsked: () => asked.splice(0),
    isAborted: (name: string) => open.get(name)?.signal.aborted,
    answer: (name: string, more: Partial<Data> = {}) => settle(name, { name, ...more }),
    refuse: (name: string, problem: Problem) => settle(name, Promise.reject(problem)),
    /** A window of just that tile, at one pixel a bucket. Returns what is drawn in it. */
    draw(level: number, index: number) {
      const length = TILE_BUCKETS * 2 ** level;
      const scale = new Scale({ from: index * length, to: (index + 1) * length }, TILE_BUCKETS);
      return cache.inFrame(() => cache.cover({}, scale)).map(({ data }) => data.name);
    },
  };
}

test("a coarser tile, or finer ones, stand in while one is awaited", async () => {
  const { cache, draw, answer, newlyAsked } = setUp();
  expect(draw(8, -1)).toEqual([]);
  await answer("8/-1");
  expect(draw(6, -3)).toEqual(["8/-1"]);
  expect(cache.isWaiting).toBe(true);
  await answer("6/-3");
  expect(draw(6, -3)).toEqual(["6/-3"]);
  expect(cache.isWaiting).toBe(false);
  expect(draw(9, -1)).toEqual(["8/-1"]);
  expect(newlyAsked()).toEqual(["8/-1", "6/-3", "9/-1"]);
});

test("nothing is asked below an exact tile, or beyond the layout's levels", async () => {
  const { cache, draw, answer, newlyAsked } = setUp();
  draw(0, 8);
  draw(11, 0);
  expect(newlyAsked()).toEqual(["2/2", "10/0", "10/1"]);
  await answer("10/0", { isExact: true });
  expect(draw(3, 5)).toEqual(["10/0"]);
  expect(newlyAsked()).toEqual([]);
  expect(cache.isWaiting).toBe(false);
});

test("what left the screen is taken back, and asked again when it returns", async () => {
  const { draw, answer, isAborted, newlyAsked } = setUp();
  draw(5, 0);
  draw(5, 0);
  expect(isAborted("5/0")).toBe(false);
  draw(5, 7);
  expect(isAborted("5/0")).toBe(true);
  await answer("5/0");
  expect(draw(5, 0)).toEqual([]);
  expect(newlyAsked()).toEqual(["5/0", "5/7", "5/0"]);
});

test("neighbours are asked for after what is on the screen, and are not waited for", async () => {
  const { cache, draw, answer, newlyAsked } = setUp(true);
  draw(5, 3);
  expect(newlyAsked()).toEqual(["5/3"]);
  await answer("5/3");
  draw(5, 3);
  expect(newlyAsked()).toEqual(["5/2", "5/4"]);
  expect(cache.isWaiting).toBe(false);
  const revision = cache.revision.value;
  await answer("5/2");
  expect(cache.revision.value).toBe(revision);
  draw(5, 4);
  await answer("5/4");
  expect(cache.revision.value).toBe(revision + 1);
});

test("what is anticipated is asked for in place of the neighbours, and is not waited for", async () => {
  const { cache, draw, answer, newlyAsked } = setUp(true);
  draw(5, 0);
  expect(cache.isFilling).toBe(true);
  await answer("5/0");
  newlyAsked();
  const scale = new Scale({ from: 0, to: TILE_BUCKETS * 2 ** 5 }, TILE_BUCKETS);
  cache.inFrame(() => {
    cache.cover({}, scale);
    cache.anticipate({ lane: 1 }, scale);
  });
  expect(newlyAsked()).toEqual(["5/0"]);
  expect([cache.isWaiting, cache.isFilling]).toEqual([false, false]);
});

test("a tile that was not exported gives way to the nearest that was", async () => {
  const { cache, draw, answer, refuse } = setUp();
  for (const name of ["4/9", "5/4"]) {
    draw(4, 9);
    await refuse(name, new NotExported());
  }
  draw(4, 9);
  await answer("6/2");
  expect(draw(4, 9)).toEqual(["6/2"]);
  expect([cache.isWaiting, cache.problem]).toEqual([false, undefined]);
});

test("a failure is told, and asked again only on request", async () => {
  const { cache, draw, refuse, newlyAsked } = setUp();
  draw(4, 0);
  await refuse("4/0", new Problem("it broke", "Mend it."));
  draw(4, 0);
  expect(cache.problem?.message).toBe("it broke");
  expect(newlyAsked()).toEqual(["4/0"]);
  cache.retry();
  draw(4, 0);
  expect(newlyAsked()).toEqual(["4/0"]);
});

test("the longest unused tiles are forgotten", async () => {
  const { draw, answer } = setUp();
  for (let index = 0; index < 20; index++) {
    draw(4, index);
    await answer(`4/${index}`, { weight: 1e6 });
    expect(draw(4, 0)).toEqual(["4/0"]);
  }
  expect(draw(4, 19)).toEqual(["4/19"]);
  expect(draw(4, 1)).toEqual([]);
});
