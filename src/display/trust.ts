// The warning about settings that wait for trust.

const WAITS = ": ignored until you run flotilla trust in this folder: ";

export const describeUntrusted = (file: string, names: string): string => `${file}${WAITS}${names}.`;

/** For a surface that asks for trust itself. */
export const isAboutTrust = (warning: string): boolean => warning.includes(WAITS);
