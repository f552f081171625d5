import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { type Signal, signal, useSignal } from "../ui/signal.ts";

const path = signal(location.pathname);
addEventListener("popstate", () => path.set(location.pathname));

/** On a narrow screen, where the sidebar lies over the page. */
export const sidebarOpen: Signal<boolean> = signal(false);
path.subscribe(() => sidebarOpen.set(false));

export const usePath = (): string => useSignal(path);

export function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  history[replace || to === path.get() ? "replaceState" : "pushState"](null, "", to);
  path.set(location.pathname);
}

export function Link({ to, ...rest }: { to: string } & ComponentProps<"a">): ReactNode {
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={to} aria-current={usePath() === to ? "page" : undefined} onClick={follow} {...rest} />;
}
