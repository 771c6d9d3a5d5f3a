import assert from "node:assert/strict";
import { FakeLair } from "../fakes/lair.ts";
import { startVault } from "../fakes/vault.ts";
import { LETTER } from "../mail/desk.ts";
import { connectMcp } from "../mcp/client.ts";
import { Machine } from "../support/machine.ts";

Deno.test("the official MCP client can use the mail and memory toolsets", async () => {
  await using lair = new FakeLair();
  await using vault = startVault();
  using machine = new Machine();
  Object.assign(machine.env, lair.env, vault.env);
  await using mcp = await connectMcp(machine, ["--toolsets", "mail,memory"]);
  const call = async (name: string, args: object) => (await mcp.call(name, args)).structuredContent;
  assert.deepEqual(await mcp.names(), [
    ...["send_agentlair_message", "agentlair_mail_drop", "read_agentlair_mail"],
    ...["perseus_remember", "perseus_recall", "perseus_forget"],
  ]);

  lair.deliver();
  const [{ message_id }] = (await call("read_agentlair_mail", {})).messages;
  assert.equal((await call("read_agentlair_mail", { message_id })).body, "Body 1.");
  const reply = { ...LETTER, in_reply_to: message_id, queue: true };
  assert.equal((await call("send_agentlair_message", reply)).status, "sent");
  lair.approvalRequired = true;
  const drop = await mcp.call("agentlair_mail_drop", LETTER);
  assert.deepEqual([drop.isError, drop.structuredContent.status], [true, "held"]);

  const { category, key } = await call("perseus_remember", { content: "Tea at 4" });
  assert.equal((await call("perseus_recall", { query: "tea" })).items[0].text, "Tea at 4");
  assert.equal((await call("perseus_forget", { category, key })).status, "forgotten");
  assert.ok((await mcp.call("perseus_forget", { category, key })).isError);
});
