#!/usr/bin/env node
// The `flotilla` command. Each subcommand loads what it needs when it runs.
import module from "node:module";
import { Command, CommanderError } from "commander";
import { FlotillaError, misuse } from "../protocol/index.ts";
import { plainText } from "../text/index.ts";
import type { ChatFlags } from "./opening.ts";
import { err } from "./streams.ts";
import { VERSION } from "./version.ts";

// From Node 22 on, what loads below is compiled once and not at every start.
(module as { enableCompileCache?(): void }).enableCompileCache?.();

const program = new Command("flotilla")
  .description("An AI agent that hands work to a durable fleet of parallel sub-agents.")
  .version(VERSION)
  .usage("[options] [prompt]")
  .argument("[prompt...]", "a message or a slash command; with -p, piped input is added to it")
  .option("-p, --print", "run headless: the answer goes to stdout, progress to stderr")
  .option("--json", "with -p: print one JSON event a line, the result last")
  .option("--strict", "with -p: exit 3 if any sub-agent's latest run did not complete")
  .option("-c, --continue", "reopen this folder's latest session")
  .option("--resume [id]", "reopen a session by its id, or pick one")
  .option("--model <provider/id>", "the session's model")
  .option("--config <file>", "a settings file that goes over the others")
  .option("--cwd <folder>", "the workspace")
  .option("--mode <mode>", "standard, fast, max or off; manual or auto for delegation")
  .option("--permissions <mode>", "ask, auto or all")
  .option("--budget-tokens <count>", "the session's budget in tokens, such as 500k")
  .option("--budget-usd <amount>", "the session's budget in USD")
  .showHelpAfterError("flotilla --help lists the options. Put -- before a prompt that starts with a dash.")
  .configureOutput({ outputError: (text, write) => write(plainText(text)) })
  .exitOverride()
  .action((words: string[]) => chat(words));

const flags = (): ChatFlags => program.opts();

async function chat(words: string[], asAgent = false): Promise<void> {
  const run = flags().print ? (await import("./headless.ts")).headless : (await import("./terminal.ts")).terminal;
  process.exitCode = await run({ flags: flags(), words, asAgent });
}

program
  .command("agent")
  .description("talk to one agent instead of the orchestrator (default general-purpose)")
  .usage("[name] [prompt]")
  .argument("[words...]")
  .action((words: string[]) => chat(words, true));

function once(value: string, earlier?: string): string {
  if (earlier === undefined) return value;
  throw misuse("A map takes one --files or --items. One glob can name several, as in '*.{js,md}'.");
}

function addSubcommands(): void {
  program
    .command("map")
    .description("run one task over many files or rows, each by an agent of its own")
    .usage("(--files <glob> | --items <file>) [options] <task>\n       flotilla map -c [--retry | --stop]")
    .argument("[task...]", "with {{item}}, {{a column}}, or for --files {{content}}")
    .option("--files <glob>", "each file that matches is an item; put it in quotes", once)
    .option("--items <file>", "lines, CSV, TSV, JSON Lines or a JSON list; - is lines on stdin", once)
    .option("--out <file>", "a .jsonl or .csv file for the rows, in place of stdout")
    .option("--agent <kind>", "such as explore, or answer, which has no tools")
    .option("--schema <file>", "a JSON Schema that each result must fit")
    .option("--check <command>", "must pass for an item to complete")
    .option("--paths <path>", "where an item may write; repeat it for more", (path, earlier: string[] = []) => [
      ...earlier,
      path,
    ])
    .option("--isolation <worktree>", "each item works in a git worktree, merged when it completes")
    .option("--max-steps <n>", "for each item")
    .option("--max-tokens <count>", "for each item")
    .option("--concurrency <n>", "how many items run at once")
    .option("--first <n>", "run so many, and stop with the projected cost")
    .option("--retry", "with -c: also run again the items that did not complete")
    .option("--workers", "run the items on other machines; see flotilla worker")
    .option("--detach", "with --workers: leave once the workers have it; -c collects it later")
    .option("--stop", "with -c: end the map, and collect what has finished")
    .addHelpText(
      "after",
      "\n-c goes on with this folder's latest map. --model, --permissions and the budgets hold for the whole map.",
    )
    .action(async (words: string[], own: object) => {
      // `flotilla map the routes` is a prompt.
      if (words.length > 0 && Object.keys(own).length === 0) return chat(["map", ...words]);
      process.exitCode = await (await import("./map.ts")).map(flags(), own, words);
    });

  program
    .command("worker")
    .description("take remote agents and items from Temporal, until it is stopped")
    .option("--slots <n>", "how many run here at once")
    .option("--install", "install Temporal's SDK, which workers and starters need, and exit")
    .allowExcessArguments()
    .action(async (own: object, { args }: Command) => {
      // `flotilla worker threads leak` is a prompt.
      if (args.length > 0 && Object.keys(own).length === 0) return chat(["worker", ...args]);
      if (args.length > 0) throw misuse("A worker takes no prompt. flotilla worker --help lists its options.");
      await (await import("./worker.ts")).worker(flags(), own);
    });

  program
    .command("setup")
    .description("choose a model: a key, a local server, or one to download")
    .action(async () => {
      process.exitCode = await (await import("./setup/index.ts")).setup(flags());
    });

  program
    .command("doctor")
    .description("check the installation, the settings and the model")
    .action(async () => {
      process.exitCode = await (await import("./doctor/index.ts")).doctor(flags());
    });

  program
    .command("demo")
    .description("take a tour with a scripted model; needs no key")
    .action(async () => {
      process.exitCode = await (await import("./demo.ts")).demo();
    });

  program
    .command("web")
    .description("serve the web app on this machine, and print its link")
    .option("--port <number>", "0 picks a free one", "7327")
    .action(async ({ port }: { port: string }) => (await import("./web.ts")).web(flags(), port));

  program
    .command("telegram")
    .description("run a Telegram bot, with a session in this folder for each chat")
    .option("--pair", "show a one-time code that lets one more user in")
    .option("--delete-webhook", "take the bot from whatever its webhook serves")
    .action(async (own: object) => {
      process.exitCode = await (await import("./telegram.ts")).telegram(flags(), own);
    });

  program
    .command("mcp")
    .description("offer the fleet to another agent, as an MCP server on stdio")
    .action(async () => {
      process.exitCode = await (await import("./mcp.ts")).mcp(flags());
    });

  program
    .command("acp")
    .description("offer the fleet to an editor, by the Agent Client Protocol on stdio")
    .allowExcessArguments()
    .action(async (_: object, { args }: Command) => {
      // `flotilla acp needs tests` is a prompt.
      if (args.length > 0) return chat(["acp", ...args]);
      process.exitCode = await (await import("./acp.ts")).acp(flags());
    });

  program
    .command("sessions")
    .description("list, search or delete sessions")
    .option("--search <words>", "list only those whose conversation has all these words")
    .option("--delete <id>", "delete one for good; on a terminal it asks first")
    .allowExcessArguments()
    .action(async (options: { search?: string; delete?: string }, { args }: Command) =>
      (await import("./sessions.ts")).sessions({ ...flags(), ...options }, args),
    );

  program
    .command("clean")
    .description("show what Flotilla keeps on disk, and remove old sessions")
    .option("--older-than <time>", "remove the ended sessions last active before this, such as 30d, 12h or 2w")
    .allowExcessArguments()
    .action(async ({ olderThan }: { olderThan?: string }, { args }: Command) => {
      // `flotilla clean up the tests` and `flotilla -c clean` are prompts.
      const isPrompt = args.length > 0 || flags().continue || flags().resume;
      if (isPrompt && olderThan === undefined) return chat(["clean", ...args]);
      if (isPrompt) throw misuse("clean --older-than takes one time, such as 30d, and no prompt or session.");
      process.exitCode = (await import("./clean.ts")).clean(flags(), olderThan);
    });

  program
    .command("attach")
    .description("join a session that is live elsewhere")
    .argument("<id>")
    .action(async (id: string) => {
      process.exitCode = await (await import("./terminal.ts")).attach(id);
    });

  program
    .command("export")
    .description("print a session as Markdown, sub-agents included")
    .argument("<id>")
    .action(async (id: string) => (await import("./export.ts")).printExport(id));

  program
    .command("trust")
    .description("show what this folder's settings would change, and trust them")
    .action(async () => (await import("./trust.ts")).trust(flags()));
}

// After -p every word is the prompt: `flotilla -p trust me` must not trust the folder.
if (!process.argv.some((word) => /^(--print|-c?pc?)$/.test(word))) addSubcommands();

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error instanceof FlotillaError) {
    err(plainText(`flotilla: ${error.message}`));
    process.exitCode = error.code === "usage" ? 2 : 1;
  } else throw error;
}
