// The agents together: the queue, inboxes, delivery, questions, approvals and what the user can do to them.
export * from "./controls.ts";
export * from "./fleet.ts";
export { noteTo } from "./mail.ts";
export { compileSchema } from "./output-schema.ts";
export { checkPriced } from "./purse.ts";
export { ask } from "./questions.ts";
export * from "./surroundings.ts";
