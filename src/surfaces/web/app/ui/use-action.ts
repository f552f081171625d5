import { useState } from "react";
import { messageOf } from "../../../../util/index.ts";

export interface Action {
  isBusy: boolean;
  /** Why the last attempt failed. */
  problem?: string;
  /** Never rejects. */
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of something that a button starts. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, problem: messageOf(error) });
    }
  }
  return { ...state, run };
}
