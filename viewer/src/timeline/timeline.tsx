import type { JSX } from "preact";

export function Timeline({ isCompact }: { isCompact: boolean }): JSX.Element {
  return <div>{String(isCompact)}</div>;
}
