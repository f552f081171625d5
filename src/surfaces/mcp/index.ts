// `flotilla mcp`: offers the fleet to another agent, as tools over stdio.
export { hasReceipts } from "./receipts.ts";
export * from "./serve.ts";
