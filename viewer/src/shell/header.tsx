import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { type Panel, panelsOf } from "../panels/panels";
import { navigate, useParameter } from "../state/address";
import { searchSteps } from "../state/search";
import { useSession } from "../state/session";
import { useStore } from "../state/store";
import { theme, toggleTheme } from "../state/theme";
import { goTo } from "../ui/call_path";
import { useKeys } from "../ui/hooks";
import { KeysDialog } from "./keys";

function SearchBox({ hint }: { hint?: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const isTyping = useRef(false);
  const text = useParameter("q") ?? "";
  useKeys({
    "/": () => {
      input.current?.focus();
      input.current?.select();
    },
  });
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      placeholder={`${hint ?? "Find a function"}  /`}
      spellcheck={false}
      value={text}
      onBlur={() => (isTyping.current = false)}
      onInput={(event) => {
        const patch = { q: event.currentTarget.value, ...(hint === undefined && { view: "flat" }) };
        navigate(patch, isTyping.current && text !== "" ? "replace" : "push");
        isTyping.current = true;
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter") searchSteps.set({ isBack: event.shiftKey });
        if (event.key !== "Escape") return;
        event.preventDefault();
        event.currentTarget.blur();
      }}
    />
  );
}

export function Header({ current }: { current: Panel }): JSX.Element {
  const { run } = useSession();
  const panels = panelsOf(run);
  const [showsKeys, setShowsKeys] = useState(false);
  const isSplit = useParameter("split") !== undefined;
  const toggleSplit = (): void => navigate({ split: isSplit ? undefined : 1 });
  const open = (panel: Panel): void => {
    if (panel !== current) goTo(panel.id);
  };
  // In the timeline, 0 shows the whole run.
  const numbered = panels.slice(0, isSplit || current.id === "timeline" ? 9 : 10);
  useKeys({
    "?": () => setShowsKeys(true),
    t: toggleSplit,
    ...Object.fromEntries(numbered.map((panel, i) => [String((i + 1) % 10), () => open(panel)])),
  });
  return (
    <header class="header">
      <h1 class="cut" title={run.name}>
        {run.name}
      </h1>
      <nav class="tabs" role="tablist" aria-label="Views">
        {panels.map((panel) => (
          <button key={panel.id} role="tab" aria-selected={panel === current} onClick={() => open(panel)}>
            {panel.title}
          </button>
        ))}
      </nav>
      <SearchBox hint={current.searchHint} />
      <button
        aria-pressed={isSplit}
        disabled={current.id === "timeline"}
        title="Keep the timeline above this view (T)"
        onClick={toggleSplit}
      >
        Split
      </button>
      <button title="Change the theme" onClick={toggleTheme}>
        {useStore(theme) === "dark" ? "Light" : "Dark"}
      </button>
      <button aria-label="Keys" title="Keys (?)" onClick={() => setShowsKeys(true)}>
        ?
      </button>
      {showsKeys && <KeysDialog onClose={() => setShowsKeys(false)} />}
    </header>
  );
}
