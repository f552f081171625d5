// The starter's side of remote runs: it sends them to the store, follows their workflows, and merges what comes back.
export { Dispatcher } from "./dispatcher.ts";
