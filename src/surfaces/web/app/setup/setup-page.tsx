import "./setup.css";
import { type ReactNode, useState } from "react";
import type { SetupStatus } from "../../api.ts";
import { useResource } from "../net/use-resource.ts";
import { Page } from "../shell/page.tsx";
import { Problem } from "../ui/notices.tsx";
import { KeyForm } from "./key-form.tsx";
import { ServerFinder } from "./server-finder.tsx";

export function SetupPage({ onDone }: { onDone(): void }): ReactNode {
  const { data, problem, set } = useResource<SetupStatus>("/setup");
  const [advice, setAdvice] = useState<string>();

  function saved(status: SetupStatus): void {
    set(status);
    setAdvice(status.advice);
    if (!status.advice) onDone();
  }

  return (
    <Page title="Choose a model">
      <Problem text={problem} />
      {data && (
        <>
          <p>
            {data.model ? (
              <>
                New chats use <code>{data.model}</code>.
              </>
            ) : (
              "Flotilla needs a model to work with."
            )}{" "}
            <span className="muted">Your choice is kept on this machine, in a file that only you can read.</span>
          </p>
          {advice && (
            <div className="row advice" role="status">
              <p>{advice}</p>
              <button type="button" className="button" onClick={onDone}>
                Go on
              </button>
            </div>
          )}
          <KeyForm providers={data.providers} onSaved={saved} />
          <ServerFinder usual={data.servers} onSaved={saved} />
          <p className="muted small">
            No key and no server? Run <code>flotilla setup</code> in a terminal to download a small open model that runs
            on this machine.
          </p>
        </>
      )}
    </Page>
  );
}
