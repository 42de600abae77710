import { Store } from "./store";

export type Theme = "light" | "dark";

const SAVED = "wavelens-theme";

// Storage throws where the browser forbids it, as some do for files.
function saved(): string | null {
  try {
    return localStorage.getItem(SAVED);
  } catch {
    return null;
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const preferred = (): Theme =>
  (saved() ?? (prefersDark.matches ? "dark" : "")) === "dark" ? "dark" : "light";

/** A canvas follows this, and reads its colours with `cssColor`. */
export const theme = new Store(preferred());

function show(chosen: Theme): void {
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

export function toggleTheme(): void {
  show(theme.value === "dark" ? "light" : "dark");
  try {
    localStorage.setItem(SAVED, theme.value);
  } catch {
    // It then lasts as long as the page.
  }
}

show(theme.value);
prefersDark.addEventListener("change", () => show(preferred()));
