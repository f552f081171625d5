// Getting ready for a first session: choosing a model, trusting a folder, the Telegram bot, and health checks.
export * from "./bot-setup.ts";
export * from "./health.ts";
export * from "./model-setup.ts";
export * from "./trust.ts";
