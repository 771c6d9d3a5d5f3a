/** What the launcher applies to itself before it becomes the confined program. */
export interface LaunchPlan {
  /** The program's path, then its arguments. */
  command: string[];
  parentPid: number;
  /** RLIMIT_DATA: all private writable memory, touched or not. */
  dataBytes: number;
  /** RLIMIT_FSIZE: the largest file. */
  fileBytes: number;
  /** The Landlock version to use, or 0 for a kernel without it. */
  landlockAbi: number;
  read: string[];
  write: string[];
  execute: string[];
  /** The TCP ports that may be used; none means no sockets at all. */
  ports: number[] | "any";
  subprocesses: boolean;
}

/** The launcher's exit code and message when it could not apply a plan. Nothing has run. */
export const LAUNCH_FAILED = { code: 125, prefix: "satchel: cannot start the sandbox: " };
