// npm run simulate: see docs/simulation.md.
import { Command, InvalidArgumentError } from "commander";
import { simulate } from "./launch.mjs";

function wholeNumber(value) {
  if (!/^[1-9]\d{0,8}$/.test(value)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(value);
}

const program = new Command("npm run simulate --")
  .argument("[count]", "how many seeds to run", wholeNumber, 10_000)
  .option("--from <seed>", "the first of them", wholeNumber, 1)
  .option("--seed <seed>", "run this one alone, with its whole history", wholeNumber)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();

const { seed, from } = program.opts();
const seeds = seed ? { first: seed, count: 1, traces: true } : { first: from, count: program.processedArgs[0] };
const { passed } = await simulate({ ...seeds, onOutput: (text) => process.stdout.write(text) });
process.exitCode = passed ? 0 : 1;
