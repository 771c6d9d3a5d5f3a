/** All that the fronts can do with mail. It needs SQLite, so it is loaded on first use. */
export { checkMailbox } from "./checks.ts";
export { beginTurn, endTurn } from "./conversation.ts";
export { closeMailboxes, openMailbox } from "./mailbox.ts";
export { listMail, readMail } from "./reading.ts";
export {
  cancelOutgoing,
  describeOutgoing,
  dropMail,
  retryOutgoing,
  sendBacklog,
  sendMail,
} from "./sending.ts";
