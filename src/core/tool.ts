import type * as z from "zod";
import type { Settings } from "./settings.ts";

/** A question for the operator. A remembered answer covers later questions with the same `key`. */
export interface ApprovalRequest {
  reason: string;
  key: string;
}

/** All that a handler may know of its caller. */
export interface ToolContext {
  /** The session's working directory, absolute. */
  cwd: string;
  /** The conversation, where the front has them and says when their turns end. */
  session?: string;
  settings: Settings;
  signal: AbortSignal;
  /** Resolves to false when the operator declines, or when there is nobody to ask. */
  approve(request: ApprovalRequest): Promise<boolean>;
  /** Set by a front that serves many calls, where it pays to prepare for the next. */
  longLived?: boolean;
  /** Which of the front's standard streams a script should share. Shared output is not capped. */
  attach?: "stdin" | "all";
}

/** The context of a call that nobody watches: it is never cancelled, and nothing is approved. */
export function unattendedContext(cwd: string, settings: Settings): ToolContext {
  const { signal } = new AbortController();
  return { cwd, settings, signal, approve: () => Promise.resolve(false) };
}

/** A JSON object. Hermes counts a call as failed only when `error` is set. */
export type ToolResult = { error?: string; [key: string]: unknown };

export interface Tool<Input extends z.ZodType = z.ZodType> {
  name: string;
  description: string;
  input: Input;
  handler(args: z.output<Input>, context: ToolContext): Promise<ToolResult>;
}

/** Infers the handler's arguments from the schema. */
export function defineTool<Input extends z.ZodType>(tool: Tool<Input>): Tool {
  return tool;
}

/** The result of the JavaScript and plugin tools, and of any call that could not start. */
export type Report<Details = Record<string, unknown>> = {
  ok: boolean;
  summary: string;
  error?: string;
  details: Details;
};

export function report<Details>(ok: boolean, summary: string, details: Details): Report<Details> {
  return ok ? { ok, summary, details } : { ok, summary, error: summary, details };
}
