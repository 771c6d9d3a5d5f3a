import { UserError } from "../../core/errors.ts";

/** The relay gave no usable answer. The same request may work later. */
export class TransportError extends UserError {
  override name = "TransportError";
}

/** The relay said no. */
export class RefusalError extends UserError {
  override name = "RefusalError";

  /** `reason` is the relay's own words, which start with a prefix such as `restricted:`. */
  constructor(message: string, readonly reason: string, readonly status?: number) {
    super(message);
  }
}

/** Whether the fault is the network's or a busy server's, rather than the request's. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof RefusalError)) return error instanceof TransportError;
  const { status = 0, reason } = error;
  return status >= 500 || status === 429 || /^(error|rate-limited):/.test(reason);
}
