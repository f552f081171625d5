// The agents together: the queue, delegation, questions and approvals, budgets, checks, and what the user can do to them.

export { merge } from "./conclusion.ts";
export { checkRemote, conditionsOf } from "./conditions.ts";
export * from "./controls.ts";
export * from "./delegation.ts";
export * from "./fleet.ts";
export { authorizeUnasked, objectionsToCommand, permissionsOf } from "./gate.ts";
export { closeHostQuestions } from "./host-approvals.ts";
export * from "./map-controls.ts";
export { compileSchema } from "./output-schema.ts";
export { ask, type Query, questionIdOf } from "./questions.ts";
export type * from "./remote.ts";
export { limitsLeftOf } from "./resuming.ts";
export * from "./services.ts";
export * from "./waiting.ts";
