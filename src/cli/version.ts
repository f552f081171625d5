/** Filled in by the build. */
declare const FLOTILLA_VERSION: string;

export const VERSION: string = FLOTILLA_VERSION;
