/** A ref that scrolls its element into view as it appears. */
export const reveal = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" });
