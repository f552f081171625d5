// Choosing a model that runs in Flotilla's own process: the default one, or a GGUF file of the user's.
import { resolve } from "node:path";
import {
  DEFAULT_MODEL,
  formatBytes,
  type LocalInstaller,
  type LocalPlan,
  type ModelChoice,
  type ModelSetup,
} from "../../engine/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";
import { counted, formatCount } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";

const STAGES = { download: "Downloading", check: "Checking" };
const CANCEL = { value: "cancel", label: "Cancel" };

export async function chooseLocal(dialogs: Dialogs, models: ModelSetup): Promise<ModelChoice | undefined> {
  const { installer } = models;
  const { title, bytes, licence } = DEFAULT_MODEL;
  const which = await dialogs.choose({
    title: "Which model?",
    options: [
      { value: "default", label: title, detail: `${formatBytes(bytes)}, ${licence}` },
      { value: "own", label: "A GGUF file of your own" },
    ],
  });
  const plan = which === "own" ? await askForFile(dialogs, installer) : which && installer.plan();
  if (!plan || !(await confirm(dialogs, plan, installer.home))) return undefined;
  for (;;) {
    try {
      return await install(dialogs, installer, plan);
    } catch (error) {
      dialogs.say(messageOf(error), "bad");
      const next = await dialogs.choose({
        title: "What now?",
        options: [{ value: "retry", label: "Try again" }, { value: "other", label: "Choose another model" }, CANCEL],
      });
      if (next === "other") return chooseLocal(dialogs, models);
      if (next !== "retry") return undefined;
    }
  }
}

async function askForFile(dialogs: Dialogs, installer: LocalInstaller, value?: string): Promise<LocalPlan | undefined> {
  const typed = await dialogs.ask("The file's path", { value, placeholder: "~/models/model.gguf" });
  if (!typed) return undefined;
  // A file that is dropped on a terminal comes quoted, or with backslashes.
  const path = typed.trim().replace(/^(["'])(.*)\1$|\\(.)/g, "$2$3");
  try {
    return installer.plan(path.startsWith("~/") ? path : resolve(path));
  } catch (error) {
    dialogs.say(messageOf(error), "bad");
    return askForFile(dialogs, installer, typed);
  }
}

/** Shows the download and the memory needed. The memory is an estimate, so the user may overrule that. */
async function confirm(
  dialogs: Dialogs,
  { runtime, download, disk, memory }: LocalPlan,
  home: string,
): Promise<boolean> {
  const lack = ({ needed, free }: LocalPlan["disk"]) =>
    `it needs about ${formatBytes(needed)}, and ${formatBytes(free)} are free`;
  if (disk.needed > disk.free) {
    dialogs.say(
      `There is too little disk space at ${home}: ${lack(disk)}. Free some, or use a key or a server.`,
      "bad",
    );
    return false;
  }
  const fetches = [
    runtime && `${runtime.title} from npm, up to ${formatBytes(runtime.bytes)}`,
    download &&
      `${DEFAULT_MODEL.file} from ${download.host}, ${formatBytes(download.bytes)}` +
        (download.held > 0 ? `, with ${formatBytes(download.held)} here already` : ""),
  ].flatMap((text) => text ?? []);
  if (fetches.length > 0) {
    dialogs.say(`This puts into ${home}:`);
    dialogs.list(fetches);
  }
  const isShort = memory.needed > memory.free;
  if (isShort) dialogs.say(`There is too little memory: ${lack(memory)}. It may crawl, or fail to load.`, "warning");
  else if (fetches.length === 0) return true;
  else dialogs.say(`It takes about ${formatBytes(memory.needed)} of memory. Without a GPU it is slow.`);
  const yes = { value: "yes", label: isShort ? "Go on anyway" : "Yes, download" };
  return (await dialogs.choose({ title: "Go on?", options: isShort ? [CANCEL, yes] : [yes, CANCEL] })) === "yes";
}

async function install(dialogs: Dialogs, installer: LocalInstaller, plan: LocalPlan): Promise<ModelChoice | undefined> {
  const { id, file, runtime } = plan;
  const label = runtime ? `Installing ${runtime.title}, which can take minutes` : "Starting llama.cpp";
  if (!(await dialogs.during(label, (signal) => installer.install(signal).then(() => true)))) return undefined;
  // An earlier try may have finished the download.
  if (plan.download && installer.plan().download && !(await fetchModel(dialogs, installer))) return undefined;
  const capacity = await dialogs.during(`Loading ${id}`, (signal) => installer.testLoad(plan, signal));
  if (!capacity) return undefined;
  const context = `${formatCount(capacity.contextWindow)} tokens`;
  dialogs.say(`It runs ${counted(capacity.maxRequests, "request")} at once, in a context of ${context} each.`, "good");
  return { model: `gguf/${id}`, provider: { type: "gguf", file, ...capacity } };
}

async function fetchModel(dialogs: Dialogs, installer: LocalInstaller): Promise<boolean> {
  const { title, bytes: total } = DEFAULT_MODEL;
  const isDone = await dialogs.during(title, async (signal, show) => {
    await installer.download(signal, (stage, bytes) =>
      show({ share: bytes / total, text: `${STAGES[stage]}: ${formatBytes(bytes)} of ${formatBytes(total)}` }),
    );
    return true;
  });
  if (isDone) dialogs.say(`${title} is downloaded, and its checksum is right.`, "good");
  else dialogs.say("What has arrived is kept, and flotilla setup goes on from there.", "warning");
  return Boolean(isDone);
}
