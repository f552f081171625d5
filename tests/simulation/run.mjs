// npm run simulate [-- <count>] [--from <seed>], or -- --seed <seed> for one seed with its whole history.
import { parseArgs } from "node:util";
import { simulate } from "./launch.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string" }, from: { type: "string", default: "1" } },
});
const traces = values.seed !== undefined;
const [first, count] = (traces ? [values.seed, 1] : [values.from, positionals[0] ?? 10_000]).map(Number);
if (![first, count].every((number) => Number.isInteger(number) && number > 0)) {
  console.error("A count or a seed is a whole number from 1: npm run simulate -- 500, or -- --seed 7");
  process.exit(2);
}
const { passed } = await simulate({ first, count, traces, onOutput: (text) => process.stdout.write(text) });
process.exitCode = passed ? 0 : 1;
