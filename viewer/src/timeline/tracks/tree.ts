// Arranges the tracks so that the first screen shows where the work was.
import { at, type Run, type Track } from "../../api/common";
import type { Layout } from "../../api/timeline";
import { plural, trackName } from "../../ui/format";
import { groupedBy } from "../grouping";

/** It has lanes or children, never both. */
export interface TreeNode {
  /** A track's id. Groups have ids above those of tracks and lanes. */
  id: number;
  name: string;
  kind: Track["kind"] | "group";
  /** All that selecting it selects. */
  tracks: number[];
  lanes: number[];
  children: TreeNode[];
  parent?: TreeNode;
  /** Of a group, that of its busiest member. */
  busy: number;
  /** Only of a group of minor ones, whose time would otherwise go unseen. */
  summedBusy?: number;
  /** The lanes that stand for it when it is closed. */
  summary: number[];
  startsOpen: boolean;
}

export interface Tree {
  roots: TreeNode[];
  /** By lane. */
  owners: TreeNode[];
  /** A lane is in `toggled`, as this plus its id, to show all its rows. */
  firstLaneId: number;
  /** From here, each lane has MOST_DOUBLINGS ids. Each one in `toggled` doubles the rows that it shows. */
  firstDoublingId: number;
  idCount: number;
  openThreads: number;
}

/** Shares of the busiest one's time. */
const BUSY_SHARE = 0.05;
const MINOR_SHARE = 0.01;
/** Of the run. Among many processes, a thread with less time than this would open as a sliver. */
const BRIEF_SHARE = 0.05;
const MANY_PROCESSES = 9;
export const MOST_DOUBLINGS = 10;
const FEWEST_TO_GROUP = 4;
const MOST_OPEN_THREADS = 4;
const MOST_OPEN_QUEUES = 16;
const MOST_SUMMARY_LANES = 4;

const busiest = (nodes: TreeNode[]): number => nodes.reduce((most, { busy }) => Math.max(most, busy), 0);
const leavesOf = (node: TreeNode): TreeNode[] =>
  node.children.length > 0 ? node.children.flatMap(leavesOf) : [node];
const hasGpu = (node: TreeNode): boolean => node.kind === "gpu_queue" || node.children.some(hasGpu);

const isTracedSlot = ({ kind, lanes }: TreeNode): boolean => kind === "wave_slot" && lanes.length > 1;
const NAMES = new Intl.Collator("en", { numeric: true });

/** The traced wave slots come first, then all that are no slots. */
function withSlotsInOrder(nodes: TreeNode[]): TreeNode[] {
  const slots = nodes
    .filter(({ kind }) => kind === "wave_slot")
    .sort((a, b) => NAMES.compare(a.name, b.name));
  const rest = nodes.filter(({ kind }) => kind !== "wave_slot");
  return [...slots.filter(isTracedSlot), ...rest, ...slots.filter((slot) => !isTracedSlot(slot))];
}

function leafName(track: Track): string {
  if (track.kind === "command" && track.name === "experiments") return "Experiments";
  if (track.kind === "host" || track.kind === "command")
    return `Counters of ${track.name || `the ${track.kind}`}`;
  if (track.kind !== "device") return trackName(track);
  return `${track.parent === undefined ? "Whole" : "Its use of"} ${trackName(track)}`;
}

class TreeBuilder {
  readonly owners: TreeNode[] = [];
  nextId: number;
  private readonly lanesOf: Map<number, number[]>;
  private readonly childrenOf: Map<number | undefined, number[]>;

  constructor(
    private readonly run: Run,
    private readonly layout: Layout,
  ) {
    this.nextId = run.tracks.length + layout.lanes.length;
    this.lanesOf = groupedBy(layout.lanes.keys(), (lane) => at(layout.lanes, lane).track);
    this.childrenOf = groupedBy(run.tracks.keys(), (id) => at(run.tracks, id).parent);
  }

  roots(): TreeNode[] {
    const tops = (this.childrenOf.get(undefined) ?? []).flatMap((id) =>
      at(this.run.tracks, id).kind === "process" ? this.process(id) : this.leaf(id),
    );
    const ranks = groupedBy(tops, ({ id }) => at(this.run.tracks, id).rank);
    const unranked = ranks.get(undefined) ?? [];
    ranks.delete(undefined);
    if (ranks.size === 0) return this.byHost(unranked);
    const ranked = [...ranks]
      .sort(([a = 0], [b = 0]) => a - b)
      .flatMap(([rank, nodes]) =>
        nodes.length > 1 ? this.group(`rank ${rank}`, this.arranged(nodes)) : nodes,
      );
    return [...ranked, ...this.byHost(unranked)];
  }

  private byHost(tops: TreeNode[]): TreeNode[] {
    const hosts = groupedBy(tops, ({ id }) => at(this.run.tracks, id).host ?? "");
    hosts.delete("");
    if (hosts.size < 2) return this.arranged(tops);
    const hostless = tops.filter(({ id }) => !at(this.run.tracks, id).host);
    return [...[...hosts].map(([host, nodes]) => this.group(host, this.arranged(nodes))), ...hostless];
  }

  private process(id: number): TreeNode[] {
    const members = this.childrenOf.get(id) ?? [];
    const own = this.leaf(id, this.nextId++).map((node) => {
      const isCounters = node.lanes.every((lane) => at(this.layout.lanes, lane).kind === "counter");
      return Object.assign(node, { kind: "group", name: isCounters ? "Counters" : "Whole process" });
    });
    const children = this.arranged([...members.flatMap((member) => this.leaf(member)), ...own]);
    if (children.length === 0) return [];
    const node = this.group(trackName(at(this.run.tracks, id)), children);
    return [Object.assign(node, { id, kind: "process", tracks: [id, ...members] })];
  }

  private leaf(trackId: number, id = trackId): TreeNode[] {
    const lanes = this.lanesOf.get(trackId);
    if (!lanes) return [];
    const track = at(this.run.tracks, trackId);
    const laneAt = (lane: number): Layout["lanes"][number] => at(this.layout.lanes, lane);
    const stacks = lanes.find((lane) => laneAt(lane).kind === "stacks");
    const main = stacks ?? lanes.reduce((a, b) => (laneAt(b).busy > laneAt(a).busy ? b : a));
    const isWorker = track.kind === "thread" || track.kind === "gpu_queue";
    const busy = isWorker && laneAt(main).kind !== "counter" ? laneAt(main).busy : 0;
    const node: TreeNode = {
      id,
      name: leafName(track),
      kind: track.kind,
      tracks: [trackId],
      lanes,
      children: [],
      busy,
      summary: [main],
      startsOpen: false,
    };
    for (const lane of lanes) this.owners[lane] = node;
    return [node];
  }

  private group(name: string, children: TreeNode[]): TreeNode {
    const workers = children.filter(({ kind, busy }) => busy > 0 || kind === "thread");
    const node: TreeNode = {
      id: this.nextId++,
      name,
      kind: "group",
      tracks: children.flatMap(({ tracks }) => tracks),
      lanes: [],
      children,
      busy: busiest(children),
      summary: (workers.length > 0 ? workers : children.slice(0, 1))
        .flatMap(({ summary }) => summary)
        .slice(0, MOST_SUMMARY_LANES),
      startsOpen: false,
    };
    for (const child of children) child.parent = node;
    return node;
  }

  /**
   * GPU work and what launched it, the busy in the order they began in, the rest by their time, the minor in
   * a group, and counters.
   */
  private arranged(nodes: TreeNode[]): TreeNode[] {
    const isWorker = ({ kind }: TreeNode): boolean => kind === "thread" || kind === "process";
    const workers = nodes.filter((node) => isWorker(node) && !hasGpu(node));
    const most = busiest(nodes.filter(isWorker));
    const launchers = new Set(nodes.some(hasGpu) ? workers.filter((node) => this.hasSpans(node)) : []);
    const weight = (node: TreeNode): number => (launchers.has(node) ? most : Math.min(node.busy, most / 2));
    workers.sort((a, b) => weight(b) - weight(a));
    const minor = workers.filter((node) => node.busy < most * MINOR_SHARE && !this.hasSpans(node));
    const others = withSlotsInOrder(nodes.filter((node) => !isWorker(node) && !hasGpu(node)));
    if (minor.length < FEWEST_TO_GROUP) return [...nodes.filter(hasGpu), ...workers, ...others];
    const grouped = new Set(minor);
    const active = workers.filter((node) => !grouped.has(node));
    return [...nodes.filter(hasGpu), ...active, this.minorGroup(minor), ...others];
  }

  private minorGroup(members: TreeNode[]): TreeNode {
    const name =
      members[0]?.kind === "thread"
        ? plural(members.length, "minor thread")
        : plural(members.length, "minor process", "minor processes");
    const summedBusy = members.flatMap(leavesOf).reduce((sum, { busy }) => sum + busy, 0);
    return Object.assign(this.group(name, members), { summedBusy });
  }

  hasSpans(node: TreeNode): boolean {
    return leavesOf(node).some(({ lanes }) =>
      lanes.some((lane) => at(this.layout.lanes, lane).kind === "spans"),
    );
  }
}

function withoutSlivers(threads: TreeNode[], run: Run, { start, end }: Layout): TreeNode[] {
  const processes = new Set(threads.map(({ id }) => at(run.tracks, id).parent));
  if (processes.size < MANY_PROCESSES) return threads;
  return threads.filter(({ busy }) => busy >= (end - start) * BRIEF_SHARE);
}

export function buildTree(run: Run, layout: Layout): Tree {
  const builder = new TreeBuilder(run, layout);
  const roots = builder.roots();
  const leaves = roots.flatMap(leavesOf);
  const threads = leaves.filter(({ kind }) => kind === "thread");
  const least = busiest(threads) * BUSY_SHARE;
  const notable = threads.filter((node) => node.busy >= least || builder.hasSpans(node));
  const busyThreads = withoutSlivers(notable, run, layout);
  const queues = leaves.filter((node) => node.kind === "gpu_queue" || isTracedSlot(node));
  const openThreads = busyThreads.slice(0, MOST_OPEN_THREADS);
  for (const node of [...openThreads, ...queues.slice(0, MOST_OPEN_QUEUES)]) node.startsOpen = true;
  for (const node of [...busyThreads, ...queues])
    for (let above = node.parent; above; above = above.parent) above.startsOpen = true;
  const { owners, nextId } = builder;
  return {
    roots,
    owners,
    firstLaneId: run.tracks.length,
    firstDoublingId: nextId,
    idCount: nextId + layout.lanes.length * MOST_DOUBLINGS,
    openThreads: openThreads.length,
  };
}
