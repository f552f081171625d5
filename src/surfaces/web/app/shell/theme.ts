import { type Signal, signal } from "../ui/signal.ts";
import { readStored, writeStored } from "../ui/storage.ts";

const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export const theme: Signal<Theme> = signal(THEMES.find((name) => name === readStored("theme")) ?? "system");

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get();
}

export function nextTheme(): void {
  theme.set(THEMES[THEMES.indexOf(theme.get()) + 1] ?? "system");
  writeStored("theme", theme.get());
  applyTheme();
}
