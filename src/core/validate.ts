import * as z from "zod";
import { UserError } from "./errors.ts";

/** Text that the operating system can take. */
export const nulFreeSchema = z.string().refine(
  (text) => !text.includes("\0"),
  "it holds a NUL character",
);

export const pathSchema = nulFreeSchema.max(4096);

/** One line for each problem, led by the field that it concerns. */
export function describeIssues(error: z.ZodError): string[] {
  return error.issues.map(({ path, message }) => {
    const reason = message.replace(/^Invalid input: /, "").replace(
      /^expected (\w+), received undefined$/,
      "missing; expected $1",
    );
    return path.length > 0 ? `${path.join(".")}: ${reason}` : reason;
  });
}

/** Parses `value`, or throws a {@link UserError} that starts with `lead` and lists each problem. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  lead: string,
): z.output<Schema> {
  const parsed = schema.safeParse(withoutNulls(value));
  if (parsed.success) return parsed.data;
  throw new UserError(`${lead}: ${describeIssues(parsed.error).slice(0, 10).join("; ")}`);
}

/** `JSON.parse`, with undefined for what is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// Models send null for an argument that they mean to omit, and YAML reads `key:` as null.
function withoutNulls(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null));
}
