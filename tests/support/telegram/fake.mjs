// A strict fake for the Bot API. Whatever a correct bot would never be refused for is listed in `violations`.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { textOfHtml } from "./html.mjs";

export const TOKEN = "4242:SECRET-token_abc";
export const USER = 7;
const PACED = /^(sendMessage|sendDocument|editMessage)/;

class Refusal extends Error {
  constructor(code, description, parameters) {
    super(description);
    Object.assign(this, { code, parameters });
  }
}

const now = () => Math.floor(Date.now() / 1000);
const userOf = (id) => ({ id, is_bot: false, first_name: `User${id}` });
const GENERAL_TOPIC = 1;

/** At a `speed` above 1, its rate limits are that much shorter. */
export async function startTelegram({ speed = 1 } = {}) {
  const second = 1000 / speed;
  const arrivals = new EventEmitter();
  const lastSentAt = new Map();
  const files = new Map();
  const floodedUntil = new Map();
  /** "open", "closed" or "deleted", by `<chat>:<topic>`. */
  const topics = new Map();
  const presses = new Set();
  const sentAt = [];
  const forums = new Set();
  const chatOf = (id) => ({ id, type: id < 0 ? "supergroup" : "private", ...(forums.has(id) && { is_forum: true }) });
  let [updates, count, poller] = [[], 100, undefined];
  const fake = {
    /** The bot's, as they now read. */
    messages: [],
    toasts: [],
    typing: [],
    violations: [],
    menu: [],
    webhook: "",
    /** Set by a test: "drop" hangs up, "stall" never answers, and a list is refused with its code and description. */
    fault: (_method, _body) => undefined,
    write(text, { from = USER, chat = from, ...rest } = {}) {
      push({ message: { message_id: ++count, date: now(), from: userOf(from), chat: chatOf(chat), text, ...rest } });
    },
    /** What is written in it counts as a reply to its creation, unless it replies to something else. */
    createTopic(chat) {
      if (chat < 0) forums.add(chat);
      const id = ++count;
      const key = `${chat}:${id}`;
      const within = { chat, message_thread_id: id, is_topic_message: true };
      const created = { message_id: id, forum_topic_created: { name: `Topic ${id}`, icon_color: 7322096 } };
      topics.set(key, "open");
      fake.write(undefined, { ...within, ...created });
      return {
        id,
        write: (text, rest) => fake.write(text, { ...within, reply_to_message: created, ...rest }),
        close: () => topics.set(key, "closed"),
        delete: () => topics.set(key, "deleted"),
        reopen() {
          topics.set(key, "open");
          fake.write(undefined, { ...within, forum_topic_reopened: {} });
        },
      };
    },
    upload(content) {
      files.set(`file${++count}`, content);
      return `file${count}`;
    },
    sendFile(file_name, content, rest) {
      const file_id = fake.upload(content);
      fake.write(undefined, { document: { file_id, file_name, file_size: content.length }, ...rest });
    },
    press({ message_id, chat, buttons, message_thread_id, is_topic_message }, label, from = USER) {
      const { callback_data: data } = buttons.find(({ text }) => text.includes(label));
      const message = { message_id, date: 1, chat, message_thread_id, is_topic_message };
      push({ callback_query: { id: `q${++count}`, from: userOf(from), data, message } });
    },
    push,
    skipTo(id) {
      count = id;
    },
  };

  function push(update) {
    if (update.callback_query) presses.add(update.callback_query.id);
    updates.push({ update_id: ++count, ...update });
    arrivals.emit("change");
  }

  function violate(code, description, parameters) {
    fake.violations.push(description);
    throw new Refusal(code, description, parameters);
  }

  function checkedText({ text = "", parse_mode }) {
    let seen = text;
    try {
      if (parse_mode) seen = textOfHtml(text);
    } catch (error) {
      violate(400, `Bad Request: ${error.message}`);
    }
    if (!seen.isWellFormed()) violate(400, "Bad Request: text must be encoded in UTF-8");
    if (!seen.trim()) violate(400, "Bad Request: message text is empty");
    if (seen.length > 4096) violate(400, "Bad Request: message is too long");
    return { text: seen, html: text };
  }

  function checkedButtons({ reply_markup }) {
    const buttons = reply_markup?.inline_keyboard.flat() ?? [];
    if (
      buttons.length > 100 ||
      buttons.some(({ text, callback_data = "" }) => !text || !callback_data || Buffer.byteLength(callback_data) > 64)
    )
      violate(400, "Bad Request: BUTTON_DATA_INVALID");
    return buttons;
  }

  function checkedTopic({ chat_id, message_thread_id }) {
    if (message_thread_id === undefined) return {};
    const key = `${chat_id}:${message_thread_id}`;
    // A bot cannot know that a topic has been deleted or closed. It can know that a thread never was one.
    if (!topics.has(key)) violate(400, "Bad Request: message thread not found");
    if (topics.get(key) === "deleted") throw new Refusal(400, "Bad Request: message thread not found");
    if (topics.get(key) === "closed") throw new Refusal(400, "Bad Request: TOPIC_CLOSED");
    return { message_thread_id: Number(message_thread_id), is_topic_message: true };
  }

  function post({ chat_id, message_thread_id }, content) {
    fake.messages.push({
      ...checkedTopic({ chat_id, message_thread_id }),
      message_id: ++count,
      date: now(),
      chat: chatOf(Number(chat_id)),
      edits: 0,
      at: performance.now(),
      ...content,
    });
    return fake.messages.at(-1);
  }

  function edit({ chat_id, message_id }, changes) {
    const message = fake.messages.find((each) => each.message_id === message_id && each.chat.id === chat_id);
    if (!message) throw new Refusal(400, "Bad Request: message to edit not found");
    if (JSON.stringify({ ...message, ...changes }) === JSON.stringify(message))
      throw new Refusal(400, "Bad Request: message is not modified");
    return Object.assign(message, changes, { edits: message.edits + 1 });
  }

  const methods = {
    getMe: () => ({ ...userOf(4242), is_bot: true, username: "fleet_bot" }),
    sendChatAction(body) {
      if (!forums.has(body.chat_id) || body.message_thread_id !== GENERAL_TOPIC) checkedTopic(body);
      return fake.typing.push(body) > 0;
    },
    deleteWebhook() {
      fake.webhook = "";
      return true;
    },
    setMyCommands({ commands }) {
      if (
        commands.length > 100 ||
        commands.some(
          ({ command, description }) => !/^[a-z0-9_]{1,32}$/.test(command) || !/^.{1,256}$/.test(description),
        )
      )
        violate(400, "Bad Request: BOT_COMMAND_INVALID");
      fake.menu = commands;
      return true;
    },
    async getUpdates({ offset = 0, timeout = 0, limit = 100 }, response) {
      if (fake.webhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
      poller = response;
      arrivals.emit("change");
      updates = updates.filter(({ update_id }) => update_id >= offset);
      if (updates.length === 0)
        await once(arrivals, "change", { signal: AbortSignal.timeout(timeout * 1000) }).catch(() => {});
      if (poller !== response) throw new Refusal(409, "Conflict: terminated by other getUpdates request");
      return updates.slice(0, Math.min(limit, 100));
    },
    sendMessage: (body) =>
      post(body, { ...checkedText(body), buttons: checkedButtons(body), isSilent: body.disable_notification }),
    editMessageText: (body) => edit(body, { ...checkedText(body), buttons: checkedButtons(body) }),
    editMessageReplyMarkup: (body) => edit(body, { buttons: checkedButtons(body) }),
    sendDocument: (body) =>
      body.content ? post(body, { text: "", file: body }) : violate(400, "Bad Request: file must be non-empty"),
    answerCallbackQuery({ callback_query_id, text = "" }) {
      if (!presses.delete(callback_query_id)) throw new Refusal(400, "Bad Request: query is too old");
      if (text.length > 200) violate(400, "Bad Request: MESSAGE_TOO_LONG");
      return fake.toasts.push(text) > 0;
    },
    getFile({ file_id }) {
      if (!files.has(file_id)) throw new Refusal(400, "Bad Request: invalid file_id");
      if (files.get(file_id).length > 20 * 2 ** 20) throw new Refusal(400, "Bad Request: file is too big");
      return { file_id, file_path: `documents/${file_id}` };
    },
  };

  function pace({ chat_id }) {
    const waitMs = (lastSentAt.get(String(chat_id)) ?? -Infinity) + (chat_id < 0 ? 3 : 1) * second - performance.now();
    const isBulk = performance.now() - (sentAt.at(-30) ?? -Infinity) < second;
    if (waitMs > 0 || isBulk) violate(429, "Too Many Requests: retry after 1", { retry_after: 1 });
    sentAt.push(performance.now());
    lastSentAt.set(String(chat_id), performance.now());
  }

  const server = createServer(async (request, response) => {
    const [, isFile, token, method] = /^(\/file)?\/bot([^/]*)\/(.*)$/.exec(request.url) ?? [];
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    try {
      const body = bodyOf((await buffer(request)).toString(), request.headers["content-type"]);
      if (token !== TOKEN) throw new Refusal(401, "Unauthorized");
      const fault = await fake.fault(method, body);
      if (fault === "drop") return response.destroy();
      if (fault === "stall") return;
      if (PACED.test(method) && performance.now() < floodedUntil.get(String(body.chat_id)))
        violate(429, "Too Many Requests: retry_after was not obeyed", { retry_after: 1 });
      if (fault?.[0] === 429)
        floodedUntil.set(String(body.chat_id), performance.now() + fault[2].retry_after * second - 5);
      if (fault) throw new Refusal(...fault);
      if (isFile) return response.end(files.get(method.split("/")[1]));
      if (!methods[method]) violate(404, `Not Found: ${method}`);
      if (PACED.test(method)) pace(body);
      answer(200, { ok: true, result: await methods[method](body, response) });
    } catch ({ code, message, parameters }) {
      answer(Number(code) || 500, { ok: false, error_code: code, description: message, parameters });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(fake, {
    url: `http://127.0.0.1:${server.address().port}`,
    /** A new process does not know when the last one sent its last message. */
    forgetPace: () => lastSentAt.clear(),
    close: () => server.close().closeAllConnections(),
  });
}

function bodyOf(raw, contentType = "") {
  if (!contentType.startsWith("multipart")) return JSON.parse(raw || "{}");
  const [, name, content] = /filename=(.*)\r\n.*\r\n\r\n([\s\S]*?)\r\n--/.exec(raw);
  const field = (key) => new RegExp(`name="${key}"\r\n\r\n(.*)`).exec(raw)?.[1];
  return { chat_id: field("chat_id"), message_thread_id: field("message_thread_id"), name, content };
}
