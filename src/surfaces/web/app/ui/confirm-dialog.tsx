import type { ReactNode } from "react";
import { Dialog } from "./dialog.tsx";
import { Problem } from "./notices.tsx";
import { useAction } from "./use-action.ts";

interface ConfirmDialogProps {
  title: string;
  /** What the button that confirms shows. */
  label: ReactNode;
  onConfirm(): Promise<unknown>;
  onCancel(): void;
  children: ReactNode;
}

/** Asks before something is deleted, and shows why if that fails. */
export function ConfirmDialog({ title, label, onConfirm, onCancel, children }: ConfirmDialogProps): ReactNode {
  const { run, problem, isBusy } = useAction();
  return (
    <Dialog title={title} onClose={() => onCancel()}>
      {children}
      <Problem text={problem} />
      <div className="row end">
        <button type="button" className="button" data-autofocus onClick={() => onCancel()}>
          Keep it
        </button>
        {/* A disabled button would drop the focus. */}
        <button type="button" className="button danger" aria-disabled={isBusy} onClick={() => isBusy || run(onConfirm)}>
          {label}
        </button>
      </div>
    </Dialog>
  );
}
