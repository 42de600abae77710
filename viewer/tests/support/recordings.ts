// Real recordings, each made once for a run of the tests.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { BUILD, ROOT, wavelens } from "./product";

export const SCRATCH = join(BUILD, "viewer-results/recordings");
const PROGRAMS = join(ROOT, "viewer/tests/programs");

export function compile(source: string, ...flags: string[]) {
  const program = join(SCRATCH, source.replace(/.*\/|\..*/g, ""));
  mkdirSync(SCRATCH, { recursive: true });
  const compiler = source.endsWith(".c") ? "cc" : "c++";
  const include = `-I${join(ROOT, "include")}`;
  execFileSync(compiler, ["-O1", "-g", "-pthread", include, join(ROOT, source), "-o", program, ...flags]);
  return program;
}

export function recorded(name: string, words: () => string[]) {
  const path = join(SCRATCH, `${name}.wl`);
  if (existsSync(path)) return path;
  mkdirSync(SCRATCH, { recursive: true });
  wavelens("record", "--force", "-o", `${path}.new`, ...words());
  renameSync(`${path}.new`, path);
  return path;
}

/** Three threads with nested regions, a mark, a counter, a contended lock and allocations. */
export const native = () =>
  recorded("native", () => ["--locks", "--heap", "--", compile("viewer/tests/programs/solver.c")]);

export const python = () => recorded("python", () => ["--", "python3", join(PROGRAMS, "words.py")]);

/** Kernels and copies on PoCL. */
export const gpu = () =>
  recorded("gpu", () => ["--", compile("viewer/tests/programs/blur.c", "-l:libOpenCL.so.1")]);

/** Four MPI ranks in a ring, of which rank 1 is slow. */
export const job = () =>
  recorded("job", () => {
    const program = join(SCRATCH, "stencil");
    execFileSync("mpicc.openmpi", ["-O2", "-g", join(ROOT, "tests/e2e/ranks/stencil.c"), "-o", program]);
    const flags = ["--allow-run-as-root", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1"];
    return ["--", "mpirun.openmpi", ...flags, "-n", "4", program, "30", "slow", "1"];
  });

/** The address of the recording's exported page. */
export function exported(recording: string) {
  const file = recording.replace(/\.wl$/, ".html");
  if (!existsSync(file)) wavelens("export", recording, "--format", "html", "-o", file);
  return `file://${file}`;
}
