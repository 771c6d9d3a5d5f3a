import { UsageError } from "../core/errors.ts";
import { inbox, read } from "./mail_inbox.ts";
import { outbox, send } from "./mail_outbox.ts";

const ACTIONS = new Map(Object.entries({ inbox, read, send, outbox }));

export default async function mail([name = "", ...argv]: string[]): Promise<number> {
  const action = ACTIONS.get(name);
  if (!action) throw new UsageError("After `mail`, name one of inbox, read, send and outbox.");
  return await action(argv);
}
