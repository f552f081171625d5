import { type Signal, signal } from "../ui/signal.ts";
import { recall, remember } from "../ui/storage.ts";

const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export const theme: Signal<Theme> = signal(THEMES.find((name) => name === recall("theme")) ?? "system");

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get();
}

export function nextTheme(): void {
  theme.set(THEMES[THEMES.indexOf(theme.get()) + 1] ?? "system");
  remember("theme", theme.get());
  applyTheme();
}
