import type { KeyboardEvent, RefCallback } from "react";

export const stepOf = (key: string): number => (key === "ArrowDown" ? 1 : key === "ArrowUp" ? -1 : 0);

/** Lets the up and down keys move among the elements marked `data-stop`. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = stepOf(event.key);
  if (!step) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-stop]")];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

/** A ref that moves the focus when its element is removed. `successorOf` gets its former parent. */
export const passingFocusTo =
  (successorOf: (parent: HTMLElement) => HTMLElement | null): RefCallback<HTMLElement> =>
  (element) =>
  () => {
    const parent =
      element?.querySelector(":focus-visible") || element?.matches(":focus-visible") ? element.parentElement : null;
    if (parent) queueMicrotask(() => successorOf(parent)?.focus());
  };
