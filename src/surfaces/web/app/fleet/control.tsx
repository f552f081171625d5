import type { ReactNode, Ref } from "react";

interface ControlProps {
  ref?: Ref<HTMLButtonElement>;
  isPrimary?: boolean;
  disabled?: boolean;
  onPress(): void;
  children: ReactNode;
}

/** A button that acts on agents. Its press may put another in its place, so the second half of a double click does nothing. */
export function Control({ isPrimary, onPress, ...rest }: ControlProps): ReactNode {
  return (
    <button
      type="button"
      className={isPrimary ? "button primary" : "button"}
      onClick={({ detail }) => detail < 2 && onPress()}
      {...rest}
    />
  );
}
