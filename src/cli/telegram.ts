// `flotilla telegram`: asks for a token if there is none, and runs the bot.
import {
  type BotSettings,
  botSettings,
  claimBotFile,
  download,
  type OpenOptions,
  SessionHub,
  saveBotToken,
  workspaceOf,
} from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";
import { type BotFlags, identify, runBot } from "../surfaces/telegram/index.ts";
import { plainText } from "../text/index.ts";
import { messageOf } from "../util/index.ts";
import { type ChatFlags, interruption, optionsOf } from "./opening.ts";
import { err, out } from "./streams.ts";

const GETTING_A_TOKEN = [
  "Flotilla needs a Telegram bot of your own. To make one:",
  "1. In Telegram, write /newbot to @BotFather.",
  "2. Give it a name, and a username that ends in bot.",
  "3. BotFather answers with a token, such as 123456:ABC-DEF…",
];

/** Returns the exit code. */
export async function telegram(flags: ChatFlags, own: BotFlags): Promise<number> {
  const options = optionsOf(flags);
  const settings = await botSettings(options);
  for (const warning of settings.warnings) err(plainText(`warning: ${warning}`));
  const token = settings.token ?? (await askForToken(settings, options));
  if (!token) return 130;
  await settings.checkModel();
  await runBot({
    ...settings,
    ...own,
    token,
    download,
    cwd: workspaceOf(options),
    hub: new SessionHub(options),
    claimFile: (botId) => claimBotFile(options, botId),
    say: (text) => out(plainText(text)),
    warn: (text) => err(plainText(text)),
    interrupted: interruption(),
  });
  return 0;
}

async function askForToken(settings: BotSettings, options: OpenOptions): Promise<string | undefined> {
  const byHand = "4. Set TELEGRAM_BOT_TOKEN to it, or telegram.token in ~/.flotilla/config.yaml, and run this again.";
  if (!process.stdin.isTTY || !process.stdout.isTTY) throw misuse([...GETTING_A_TOKEN, byHand].join("\n"));
  const [{ withScreen }, { Dialogs }] = await Promise.all([
    import("./screen.ts"),
    import("../surfaces/terminal/index.ts"),
  ]);
  let token: string | undefined;
  await withScreen(byHand, async (screen) => {
    const dialogs = new Dialogs(screen);
    dialogs.say(`${GETTING_A_TOKEN.join("\n")}\n`);
    while (!token) {
      const pasted = await dialogs.ask("Paste the token", { secret: true });
      if (pasted === undefined) break;
      try {
        const me = await dialogs.during("Asking Telegram", (signal) =>
          identify({ ...settings, token: pasted }, signal),
        );
        if (!me) break;
        dialogs.say(`Saved in ${saveBotToken(options, pasted)}, which only you can read.`, "good");
        token = pasted;
      } catch (error) {
        dialogs.say(messageOf(error), "bad");
      }
    }
    return { code: 0, exitMessage: [] };
  });
  return token;
}
