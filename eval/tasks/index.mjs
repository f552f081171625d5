import { document } from "./document.mjs";
import { edits } from "./edits.mjs";
import { search } from "./search.mjs";
import { small } from "./small.mjs";

export const TASKS = Object.entries({ small, search, edits, document }).flatMap(([group, tasks]) =>
  tasks.map((task) => ({ ...task, group, id: `${group}/${task.name}` })),
);
