// Setting Flotilla up: choosing a model, trusting a folder, saved agents, the Telegram bot, and health checks.
export * from "./bot-setup.ts";
export * from "./health.ts";
export * from "./model-setup.ts";
export * from "./saved-agents.ts";
export { shownUrl } from "./server-address.ts";
export * from "./trust.ts";
