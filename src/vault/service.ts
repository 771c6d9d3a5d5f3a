/** All that `mod.ts` loads on first use. */
export { authorize, recordOutcome } from "./authority/guard.ts";
export { checkVault } from "./checks.ts";
export { contextDecision } from "./context_decision.ts";
export { ledgerSettled } from "./ledger.ts";
export {
  closeSessions,
  endSession,
  mirrorBuiltin,
  openSession,
  startSession,
  trackBuiltin,
} from "./sessions.ts";
export { statusOf } from "./status.ts";
