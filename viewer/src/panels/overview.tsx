import type { JSX } from "preact";
import { at, type FunctionInfo } from "../api/common";
import type { Cost, Overview } from "../api/profile";
import { navigate, type Patch } from "../state/address";
import { idsText, useScope } from "../state/selection";
import { useAnswer, useSession } from "../state/session";
import { goTo } from "../ui/call_path";
import { Card } from "../ui/card";
import { duration, plural, sentence, share, trackName } from "../ui/format";
import { Answered } from "../ui/states";
import { FunctionName, Value } from "./costs/columns";
import { metricTitle, useDefaultMetric } from "./costs/question";
import { Findings } from "./findings";

function showCosts(view: string, metric: string, patch: Patch = {}): void {
  goTo(view, {
    metric,
    fn: undefined,
    focus: undefined,
    merge: undefined,
    hide: undefined,
    zoom: undefined,
    ...patch,
  });
}

interface Part {
  title: string;
  value: number | undefined;
  color: string;
  open: () => void;
}

function Division({ title, parts }: { title: string; parts: Part[] }): JSX.Element {
  const shown = parts.flatMap((part) => (part.value ? { ...part, value: part.value } : []));
  const total = shown.reduce((sum, { value }) => sum + value, 0);
  return (
    <div class="division">
      <div>
        {title} <span class="faint">{duration(total)}</span>
      </div>
      <div class="stacked">
        {shown.map((part) => (
          <span
            key={part.title}
            title={part.title}
            style={{ flexGrow: part.value / total, background: `var(${part.color})` }}
          />
        ))}
      </div>
      <div class="legend">
        {shown.map((part) => (
          <button key={part.title} class="link" onClick={part.open}>
            <span class="swatch" style={{ background: `var(${part.color})` }} /> {part.title}{" "}
            <data value={part.value}>{duration(part.value)}</data>{" "}
            <span class="faint">{share(part.value, total)}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

function WallTime({ overview }: { overview: Overview }): JSX.Element | null {
  const hasCpuTime = useDefaultMetric().name === "cpu_time";
  if (!hasCpuTime && overview.devices.length === 0) return null;
  const flame = (metric: string) => (): void => showCosts("flame", metric);
  const table = (name: string) => (): void => goTo(`tables/${name}`);
  const gil = overview.gil_wait_time ?? 0;
  return (
    <Card title="How wall time divides">
      {hasCpuTime && (
        <Division
          title="All threads"
          parts={[
            { title: "On a CPU", value: overview.cpu_time, color: "--running", open: flame("cpu_time") },
            {
              title: "Runnable",
              value: overview.runnable_time,
              color: "--runnable",
              open: flame("runnable_time"),
            },
            { title: "Waiting for the GIL", value: gil, color: "--gil", open: flame("gil_wait_time") },
            {
              title: gil ? "Other waiting" : "Waiting",
              value: (overview.wait_time ?? gil) - gil,
              color: "--waiting",
              open: flame("wait_time"),
            },
          ]}
        />
      )}
      {overview.devices.map((device, i) => (
        <Division
          key={i}
          title={device.name}
          parts={[
            { title: "Compute", value: device.compute, color: "--gpu", open: table("kernels") },
            { title: "Communication", value: device.communication, color: "--gil", open: table("kernels") },
            { title: "Copies", value: device.copy, color: "--runnable", open: table("copies") },
            { title: "Idle", value: device.idle, color: "--waiting", open: table("devices") },
          ]}
        />
      ))}
    </Card>
  );
}

function Ranking({
  costs,
  total,
  functions,
  open,
  unit = "ns",
}: {
  unit?: string;
  costs: Cost[];
  total: number;
  functions: FunctionInfo[];
  open: (fn: FunctionInfo, place: number) => void;
}): JSX.Element {
  return (
    <ol class="ranking">
      {costs.map(([place, value], i) => (
        <li key={i}>
          <Value value={value} unit={unit} total={total} />
          <button class="link" onClick={() => open(at(functions, place), i)}>
            <FunctionName fn={at(functions, place)} isBare />
          </button>
          <span class="faint cut">{at(functions, place).module}</span>
        </li>
      ))}
    </ol>
  );
}

function TopCosts({ overview }: { overview: Overview }): JSX.Element {
  const { top, top_gpu, hot_path, total, functions } = overview;
  const { name: metric, unit } = useDefaultMetric();
  const title = metricTitle(metric).replace(/^[A-Z](?=[a-z]+ (time|cycles)$)/, (first) =>
    first.toLowerCase(),
  );
  const skipped = Math.max(hot_path.length - 12, 0);
  const pathTo = (place: number): string =>
    hot_path
      .slice(0, skipped + place + 1)
      .map(([fn]) => at(functions, fn).key)
      .join(",");
  return (
    <>
      {top_gpu.length > 0 && (
        <Card title="Top GPU work">
          <Ranking
            costs={top_gpu}
            total={overview.gpu_total}
            functions={functions}
            open={({ name }) => goTo("tables/kernels", { row: name })}
          />
        </Card>
      )}
      <Card title={`Top functions by their own ${title}`}>
        {top.length === 0 && <span class="faint">No {title} was sampled here.</span>}
        <Ranking
          costs={top}
          unit={unit}
          total={total}
          functions={functions}
          open={({ key }) => showCosts("callers", metric, { fn: key })}
        />
      </Card>
      {hot_path.length > 0 && (
        <Card
          title={
            skipped ? `Hot path, after ${plural(skipped, "outer call")}` : "Hot path, from caller to callee"
          }
        >
          <Ranking
            costs={hot_path.slice(skipped)}
            unit={unit}
            total={total}
            functions={functions}
            open={({ key }, place) => showCosts("top-down", metric, { fn: key, path: pathTo(place) })}
          />
        </Card>
      )}
    </>
  );
}

function Processes(): JSX.Element | null {
  const { run, layout } = useSession();
  const mostListed = 12;
  const processes = new Map<number, { tracks: number[]; busy: number }>();
  run.tracks.forEach(({ kind, parent }, id) => {
    if (kind === "process") processes.set(id, { tracks: [], busy: 0 });
    processes.get(parent ?? id)?.tracks.push(id);
  });
  for (const { kind, track, busy } of layout.lanes) {
    const process = processes.get(run.tracks[track]?.parent ?? -1);
    if (process && kind === "stacks") process.busy += busy;
  }
  const total = [...processes.values()].reduce((sum, { busy }) => sum + busy, 0);
  if (processes.size < 2 || total === 0) return null;
  const busiest = [...processes].sort(([, a], [, b]) => b.busy - a.busy).slice(0, mostListed);
  return (
    <Card
      title={`${processes.size > mostListed ? "The busiest processes" : "Processes"}, by CPU time in the whole run`}
    >
      <ol class="ranking">
        {busiest.map(([id, { tracks, busy }]) => (
          <li key={id}>
            <Value value={busy} unit="ns" total={total} />
            <button
              class="link"
              title="Select its tracks"
              onClick={() => navigate({ tracks: idsText(tracks) })}
            >
              {trackName(at(run.tracks, id))}
            </button>
            <span class="faint cut">{at(run.tracks, id).host}</span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function OverviewPanel(): JSX.Element {
  const { losses } = useSession().run;
  return (
    <Answered asked={useAnswer("overview", useScope())}>
      {(overview) => (
        <div class="scrolls cards">
          <Findings overview={overview} />
          <Card title="What ran">
            <dl class="facts">
              {overview.facts.flatMap(([label, text]) =>
                label === "Wall time" ? [] : [<dt>{label}</dt>, <dd>{text}</dd>],
              )}
              <dt>Lost</dt>
              <dd class={losses.length ? "warning" : undefined}>
                {losses.length ? `${plural(losses.length, "loss", "losses")}, listed below` : "nothing"}
              </dd>
            </dl>
          </Card>
          <WallTime overview={overview} />
          <TopCosts overview={overview} />
          <Processes />
          {losses.length > 0 && (
            <Card title="What was not measured">
              {losses.map(({ text, remedy }, i) => (
                <p key={i}>
                  {sentence(text)} <span class="faint">{remedy}</span>
                </p>
              ))}
            </Card>
          )}
        </div>
      )}
    </Answered>
  );
}
