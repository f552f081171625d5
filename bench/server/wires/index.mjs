// The wires that the server speaks. The script and the audit know only Chat Completions, so each wire translates:
// `read` gives a request's messages in that form, and `events` streams a reply that was written in it.
import { anthropic } from "./anthropic.mjs";
import { chat } from "./chat.mjs";
import { google } from "./google.mjs";
import { openai } from "./openai.mjs";

export const WIRES = { chat, anthropic, openai, google };
