// Maps: one task over a list of items, of which only a window is at work at a time.
export { fillCommand } from "./command-template.ts";
export { readItem } from "./item-view.ts";
export { goOnEvents } from "./items.ts";
export { MAX_ITEMS_MB, textLines } from "./lines.ts";
export { resumeMap } from "./resume.ts";
export { readRows } from "./rows.ts";
export { MapRunner } from "./runner.ts";
export { fixedFolderOf, type MapOrigin, startMap } from "./start.ts";
