// The agents together: the queue, inboxes, delivery, questions, approvals and what the user can do to them.

export { noteTo } from "../loop/inbox.ts";
export { checkPriced } from "./budget.ts";
export * from "./controls.ts";
export * from "./fleet.ts";
export { compileSchema } from "./output-schema.ts";
export { ask } from "./questions.ts";
export * from "./services.ts";
