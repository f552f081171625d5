// Makes up the lists that maps run over, for the model and the user alike.
import type { World } from "./world.ts";

export interface List {
  /** The first line of its task. */
  name: string;
  task: string;
  items: { name: string; folder: string }[];
  paths?: string[];
  maxSteps?: number;
  maxTokens?: number;
  output?: string;
  first?: number;
}

const FOLDERS = ["src", "src/a", "docs"];

export function makeList({ random, lists }: World, by: "model" | "user"): List {
  const name = `list${lists.length + 1}`;
  const length = random.pick([1, 2, 4, 6, 8, 14]);
  const list = {
    name,
    task: `${name}\n@@{{name}} Do your part.`,
    items: Array.from({ length }, (_, index) => ({ name: `${name}_${index}`, folder: random.pick(FOLDERS) })),
    paths: random.chance(0.4) ? [random.pick(["{{folder}}", "{{folder}}", "src"])] : undefined,
    maxSteps: random.chance(0.2) ? random.between(1, 3) : undefined,
    maxTokens: random.chance(0.3) ? random.between(1000, 10_000) : undefined,
    output: by === "user" || random.chance(0.3) ? `${name}.jsonl` : undefined,
    first: by === "user" && random.chance(0.4) ? random.between(1, length) : undefined,
  };
  lists.push(list);
  return list;
}
