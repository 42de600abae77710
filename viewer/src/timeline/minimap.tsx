import type { JSX } from "preact";

export function Minimap({ showsWindow }: { showsWindow: boolean }): JSX.Element {
  return <div>{String(showsWindow)}</div>;
}
