import { Play, TriangleAlert, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { describeLeftToWorkers } from "../../../../display/index.ts";
import { plainText } from "../../../../text/index.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";

/** Shown when the session is disconnected or its work is not running. */
export function StalledBanner(): ReactNode {
  const session = useSession("fleet");
  const action = useAction();
  if (session.connection === "dropped")
    return (
      <p className="banner attention" role="status">
        <WifiOff /> <span>The connection to Flotilla is lost. Trying again…</span>
      </p>
    );
  if (!session.isUnfinished) return null;
  return (
    <>
      <div className="banner accent" role="status">
        <span>This session was closed with work unfinished. {describeLeftToWorkers(session.state)}</span>
        <button
          type="button"
          className="button primary"
          disabled={action.isBusy}
          onClick={() => action.run(() => session.send({ type: "continue", retry: false }))}
        >
          <Play /> Continue
        </button>
      </div>
      <Problem text={action.problem} />
    </>
  );
}

export function Warning({ text }: { text: string }): ReactNode {
  // A warning puts a command, such as a hook's, between backticks.
  const parts = plainText(text).split(/`([^`\n]+)`/);
  return (
    <p className="banner attention">
      <TriangleAlert /> <span>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</span>
    </p>
  );
}
