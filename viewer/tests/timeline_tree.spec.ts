// How the timeline arranges runs that one machine cannot record.
import { expect, test } from "@playwright/test";
import type { Run, Track } from "../src/api/common";
import type { Lane, Layout } from "../src/api/timeline";
import { buildTree, type TreeNode } from "../src/timeline/tracks/tree";

interface Process extends Partial<Track> {
  name: string;
  /** The CPU time of each. */
  threads: number[];
  hasQueue?: boolean;
}

/** One line for each row that is on show at first. A closed one ends in a plus. */
function outline(...processes: Process[]) {
  const tracks: Track[] = [];
  const lanes: Lane[] = [];
  for (const { threads, hasQueue, ...process } of processes) {
    const parent = tracks.push({ key: "", kind: "process", host: "here", ...process }) - 1;
    const add = (kind: Track["kind"], name: string, laneKind: Lane["kind"], busy: number) => {
      const track = tracks.push({ key: "", kind, name, parent }) - 1;
      lanes.push({ track, kind: laneKind, name: "", depth: 1, count: 1, busy });
    };
    threads.forEach((busy, i) => add("thread", `t${i}`, "stacks", busy));
    if (hasQueue) add("gpu_queue", "queue", "spans", 1);
  }
  const lines = ({ name, startsOpen, children }: TreeNode): string[] =>
    startsOpen ? [name, ...children.flatMap(lines).map((line) => ` ${line}`)] : [`${name} +`];
  return buildTree({ tracks } as Run, { lanes, start: 0, end: 1000 } as Layout).roots.flatMap(lines);
}

test("GPU queues come first, then the busy threads in their order, and the minor ones share a row", () => {
  expect(
    outline(
      { name: "cpu", threads: [30] },
      { name: "gpu", threads: [0, 20, 900, 1000, 0, 1, 2], hasQueue: true },
    ),
  ).toEqual(["gpu", " queue", " t2", " t3", " t1 +", " 4 minor threads +", "cpu +"]);
});

test("among many processes, the brief ones start closed", () => {
  const brief = Array.from({ length: 10 }, () => ({ name: "cc", threads: [10] }));
  expect(outline({ name: "ld", threads: [100] }, ...brief)).toEqual([
    "ld",
    " t0",
    ...brief.map(() => "cc +"),
  ]);
});

test("ranks are in their order, and one of several processes is a group", () => {
  expect(
    outline(
      { name: "launcher", threads: [1] },
      { name: "solver", rank: 10, threads: [900] },
      { name: "wrapper", rank: 2, threads: [1] },
      { name: "solver", rank: 2, threads: [100] },
    ),
  ).toEqual([
    "rank 2",
    " rank 2: solver",
    "  t0",
    " rank 2: wrapper +",
    "rank 10: solver",
    " t0",
    "launcher +",
  ]);
});

test("processes without ranks are grouped by host if there are several", () => {
  expect(
    outline(
      { name: "a", host: "north", threads: [100] },
      { name: "b", host: "south", threads: [1] },
      { name: "c", host: "north", threads: [100] },
    ),
  ).toEqual(["north", " a", "  t0", " c", "  t0", "south +"]);
});
