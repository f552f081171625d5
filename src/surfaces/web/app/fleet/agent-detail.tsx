import { type ReactNode, useMemo } from "react";
import {
  cautionsOf,
  describeCheck,
  describeJobState,
  describeWorktree,
  entriesOfRun,
  type RunId,
  splitReason,
  workerName,
  workerOf,
} from "../../../../display/index.ts";
import { type Agent, type Entry, hasEnded, type Run, runOf, transcriptOf } from "../../../../protocol/index.ts";
import { oneLine, plainText } from "../../../../text/index.ts";
import { useEarlier } from "../chat/earlier.tsx";
import { rowsOf } from "../chat/rows.ts";
import { StepRow } from "../chat/step-row.tsx";
import { Tail } from "../chat/tail.tsx";
import { useFollowing } from "../chat/use-following.ts";
import { Warning } from "../session/banners.tsx";
import { Link } from "../shell/router.tsx";
import { CodeBlock } from "../text/code-block.tsx";
import { Excerpt } from "../text/excerpt.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Problem } from "../ui/notices.tsx";
import { AgentChanges } from "./agent-changes.tsx";
import { Cautions } from "./cautions.tsx";
import { Steering } from "./steering.tsx";
import { TouchedFiles } from "./touched-files.tsx";
import { type FollowedRun, useRun } from "./use-run.ts";

/** `children` go at the top. */
export function AgentDetail({ children, ...id }: RunId & { children?: ReactNode }): ReactNode {
  const followed = useRun(id);
  const { session, agent, run, entries } = followed;
  const cautions = cautionsOf(session.state, agent, run);
  // The commands behind the controls take only sub-agents.
  const isMain = runOf(agent).parent === null;
  // A sub-agent's undo covers all of its runs.
  const hasFiles = (isMain ? [run] : agent.runs).some(({ files }) => files.length > 0);
  const about = [
    agent.name,
    run.model,
    run.paths && `writes to ${run.paths.join(", ")}`,
    run.remote
      ? describeRemote(agent, run)
      : run.isolated && `in a worktree, ${describeWorktree(agent, run) ?? "not made yet"}`,
  ]
    .filter(Boolean)
    .join(" · ");
  return (
    <div className="agent-detail">
      {children}
      <Part title="Task">
        <Excerpt key={run.number} text={taskOf(followed)} />
        <p className="muted small">{oneLine(about, 400)}</p>
      </Part>
      <Part title="Activity">
        {run.session ? (
          <Link to={`/sessions/${agent.id}`}>Open its session</Link>
        ) : (
          <Timeline key={run.number} {...followed} />
        )}
      </Part>
      {run.remote && Boolean(run.commands?.length) && (
        <Part title="Commands">
          <Commands run={run} />
        </Part>
      )}
      {run.check && (
        <Part title="Check">
          <code>{oneLine(run.check.command)}</code> {describeCheck(run)}
        </Part>
      )}
      {(hasFiles || (run.isolated && !run.remote) || cautions.length > 0) && (
        <Part title={run.isUndone ? "Files, undone" : "Files"}>
          <Cautions texts={cautions} />
          <TouchedFiles key={run.number} files={run.files} entries={entries} />
          {!run.session && !isMain && <AgentChanges agent={agent} />}
        </Part>
      )}
      {hasEnded(run.status) && (
        <Part title={run.status === "failed" ? "Error" : "Result"}>
          <Outcome run={run} />
        </Part>
      )}
      {isMain ? (
        <p className="muted small">To talk to the main agent or interrupt it, use the message box in the chat.</p>
      ) : (
        run === agent.runs.at(-1) && <Steering agent={agent.id} />
      )}
    </div>
  );
}

export function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="part">
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

function describeRemote(agent: Agent, run: Run): string {
  const worker = run.worker ? `${workerOf(run) ? "" : "last "}on the worker ${workerName(run.worker)}` : "remote";
  const files = hasEnded(run.status) ? describeWorktree(agent, run) : run.isolated && "merged when it completes";
  return files ? `${worker} · in a copy of the files, ${files}` : worker;
}

/** Those that its workers have reported. Their output is in the activity. */
function Commands({ run }: { run: Run }): ReactNode {
  return run.commands?.map((job, index) => (
    <p key={index}>
      <code>{oneLine(job.command, 200)}</code>{" "}
      <span className="muted small">
        {job.end || !hasEnded(run.status) ? oneLine(describeJobState(job), 300) : "stopped with its agent"}
      </span>
    </p>
  ));
}

/** A run that was resumed has no task of its own, and goes on with the one before. */
function taskOf({ session, agent, run, entries }: FollowedRun): string {
  const isTask = (entry: Entry) => entry.type === "heard" && entry.kind === (run.parent === null ? "user" : "task");
  const heard = entries.find(isTask);
  const unread =
    hasEnded(run.status) && run !== agent.runs.at(-1) ? undefined : agent.inbox.find(({ kind }) => kind === "task");
  const transcript = transcriptOf(session.viewOf(agent.id).transcripts, agent.id);
  const task = heard ?? unread ?? entriesOfRun(transcript, 1, run.number).findLast(isTask);
  return task && "text" in task ? task.text : run.description;
}

function Timeline({ session: { state }, agent, run, entries }: FollowedRun): ReactNode {
  const { ref } = useFollowing();
  const { result } = run;
  const rows = useMemo(() => {
    const isResult = (entry: Entry) => entry.type === "said" && entry.text === result;
    return rowsOf(state, entries).filter(({ entry }) => !isResult(entry));
  }, [state, entries, result]);
  const [first, earlier] = useEarlier(rows.length);
  return (
    <div ref={ref} className="timeline-scroller" tabIndex={0}>
      <div className="timeline" data-empty={hasEnded(run.status) ? "It took no action." : "Nothing yet."}>
        {earlier}
        {rows.slice(first).map(({ entry, index }) => (
          <StepRow key={index} entry={entry} isCompact />
        ))}
        {!hasEnded(run.status) && <Tail agent={agent.id} />}
      </div>
    </div>
  );
}

function Outcome({ run }: { run: Run }): ReactNode {
  const { status, result, earlierReport, lateSteers, citations } = run;
  const { reason, conflict } = splitReason(run);
  const isJson = run.outputSchema !== undefined && status === "completed";
  const why = reason ? oneLine(reason, 1000) : undefined;
  return (
    <div className="stack">
      {status === "failed" ? <Problem text={why} /> : why && <p className="muted">{why}</p>}
      {conflict && <CodeBlock code={plainText(conflict)} language="" />}
      {result && (isJson ? <CodeBlock code={plainText(result)} language="json" /> : <Markdown text={result} />)}
      {earlierReport && (
        <details className="reasoning">
          <summary>A longer report from earlier in the run</summary>
          <Markdown text={earlierReport} />
        </details>
      )}
      {citations && citations.unseen.length > 0 && (
        <Warning text={`It cites pages that it never saw: ${citations.unseen.join(", ")}`} />
      )}
      {lateSteers.map((steer, index) => (
        <Warning key={index} text={`It never read: ${oneLine(steer)}`} />
      ))}
    </div>
  );
}
