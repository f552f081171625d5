import { expect, test } from "vitest";
import { fleetOf } from "../../support/chat.ts";
import { openBot } from "../../support/telegram/bot.ts";
import { eventually } from "../../support/wait.ts";
import { calling, inTurn } from "../../support/wired.ts";

const GROUP = -100;

test("each topic has its own session, and all that belongs to it stays there, across a restart", async () => {
  const bot = await openBot({
    speed: 60,
    on: { go: fleetOf(1), general: { text: "In general." } },
    scripts: {
      w: inTurn(
        calling(["ask_user", { question: "Which port?" }]),
        calling(["create_file", { path: "notes.md", content: "Port 80." }]),
        calling(["ask_user", { question: "Sure?", options: ["Quite", "No"] }]),
        { text: "All done." },
      ),
    },
  });
  const [work, other] = [bot.createTopic(GROUP), bot.createTopic(GROUP)];
  const textsIn = (topic?: number) =>
    bot.messages.filter(({ message_thread_id }) => message_thread_id === topic).map(({ text }) => text);
  work.write("go");
  await bot.hears("Which port");
  await bot.hears("Fleet: 1");

  other.close();
  other.write("elsewhere");
  // A reply in General has a thread id, though it is in no topic.
  bot.write("general", { chat: GROUP, message_thread_id: 55, reply_to_message: { message_id: 55 } });
  await bot.hears("In general.");
  await eventually(() => bot.run.stderr.includes(`Topic ${other.id} of chat ${GROUP} takes no messages`));
  expect((await bot.told("main", "elsewhere")).told).not.toContain("@@w1");

  const gone = bot.createTopic(GROUP);
  gone.delete();
  gone.write("/start");
  await eventually(() => bot.run.stderr.includes(`Topic ${gone.id} of chat ${GROUP} takes no messages`));

  work.write("eighty");
  await bot.told("w1", "eighty");
  bot.press(await bot.hears("Sure?"), "Quite");
  await eventually(() => bot.messages.find(({ file }) => file?.name === "notes.md"));
  expect(new Set(bot.typing.map(({ message_thread_id }) => message_thread_id))).toEqual(new Set([work.id, 1]));

  await bot.kill();
  other.reopen();
  bot.launch();
  await eventually(() => textsIn(other.id).length > 0);
  expect([textsIn(other.id), textsIn(undefined)]).toEqual([["Noted."], ["In general."]]);
});
