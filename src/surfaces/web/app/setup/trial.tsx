// A request that tries something before saving it: its progress, its failure, and the offer to save all the same.
import { type ReactNode, useEffect, useRef, useState } from "react";
import { formatDuration } from "../../../../text/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { Spinner } from "../fleet/status-icon.tsx";
import { failedWith, fetchApi } from "../net/api.ts";
import { Problem } from "../ui/notices.tsx";
import { reveal } from "../ui/reveal.ts";
import { useNow } from "../ui/time.ts";

interface TrialRequest<Answer> {
  /** What is shown while it runs. */
  doing: string;
  method?: "POST" | "PUT";
  path: string;
  body: object;
  onAnswer(answer: Answer): void;
}

interface TrialState {
  running?: { doing: string; since: number };
  problem?: string;
  saveAnyway?(): void;
}

export interface Trial extends TrialState {
  start<Answer>(request: TrialRequest<Answer>): void;
  /** Ends the request and withdraws its outcome, which a form must do as soon as it shows other values. */
  reset(problem?: string): void;
}

export function useTrial(): Trial {
  const [state, setState] = useState<TrialState>({});
  const latest = useRef<AbortController>(undefined);
  useEffect(() => () => latest.current?.abort(), []);

  function reset(problem?: string): void {
    latest.current?.abort();
    setState({ problem });
  }

  async function start<Answer>(request: TrialRequest<Answer>): Promise<void> {
    const { doing, method = "POST", path, body, onAnswer } = request;
    latest.current?.abort();
    latest.current = new AbortController();
    const { signal } = latest.current;
    setState({ running: { doing, since: Date.now() } });
    try {
      const answer = await (await fetchApi(path, { method, body: JSON.stringify(body), signal })).json();
      setState({});
      onAnswer(answer);
    } catch (error) {
      if (signal.aborted) return;
      const saveAnyway = () => start({ ...request, doing: "Saving", body: { ...body, saveUnchecked: true } });
      setState({ problem: messageOf(error), saveAnyway: failedWith(error, "key-failed") ? saveAnyway : undefined });
    }
  }

  return { ...state, start, reset };
}

export function TrialOutcome({ trial: { running, problem, saveAnyway, reset } }: { trial: Trial }): ReactNode {
  const now = useNow(Boolean(running));
  if (running)
    return (
      <div key="running" ref={reveal} className="outcome trying small">
        <Spinner />
        <p role="status">{running.doing}…</p>
        {now - running.since >= 1000 && <span className="muted">{formatDuration(now - running.since)}</span>}
        <button type="button" className="button quiet" onClick={() => reset()}>
          Cancel
        </button>
      </div>
    );
  if (!problem) return null;
  return (
    <div key={problem} ref={reveal} className="outcome stack">
      <Problem text={problem} />
      {saveAnyway && (
        <div className="row">
          <button type="button" className="button" onClick={saveAnyway}>
            Save it anyway
          </button>
        </div>
      )}
    </div>
  );
}
