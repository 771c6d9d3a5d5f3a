import assert from "node:assert/strict";
import * as fc from "fast-check";
import { READ_TOOLS, WRITE_TOOLS } from "../../src/tiny/facade/curated.ts";
import { signIfAsked } from "../../src/tiny/facade/signing.ts";
import { newUser } from "../fakes/relay.ts";
import { SEEDED } from "../support/properties.ts";

const agent = newUser();
const judge = (tool, args, draft, allowWrites = true) =>
  signIfAsked(agent, { tags: [], content: "", ...draft }, { tool, args, allowWrites });

Deno.test("a draft is signed only with writes allowed, and only in a kind of its tool", async () => {
  const tools = fc.constantFrom(...READ_TOOLS, ...WRITE_TOOLS.keys(), "constructor");
  const kinds = fc.constantFrom(...[...WRITE_TOOLS.values()].flat(), 0, 5, 22242, 27235, 30392);
  await fc.assert(
    fc.property(tools, kinds, fc.boolean(), (tool, kind, allowWrites) => {
      const isAllowed = allowWrites && (WRITE_TOOLS.get(tool) ?? []).includes(kind);
      assert.equal("event" in judge(tool, {}, { kind }, allowWrites), isAllowed);
    }),
    SEEDED,
  );
  assert.match(
    judge("post_message", {}, { kind: 27235 }).refusal,
    /kind 27235 authorization event/,
  );
});

Deno.test("a draft with another room, text, title or target is refused", () => {
  const url = "https://relay.example.test/media/a";
  const args = {
    room: "build",
    content: "Hi ",
    title: "T",
    root: "r",
    attachments: [{ url, filename: "a[1].txt" }],
  };
  const room = ["h", "build"];
  const honest = { kind: 12, tags: [room, ["e", "r"], ["subject", "T"]], content: "Hi " };
  for (const content of ["Hi", `Hi \n![image](${url})`, `Hi\n[a\\[1\\].txt](${url})`]) {
    assert.equal(judge("reply_in_thread", args, { ...honest, content }).event.content, content);
  }
  const changes = [
    ["room", { tags: [["h", "ops"]] }],
    ["room", { tags: [room, ["h", "ops"]] }],
    ["room", { tags: [] }],
    ["text", { content: "Bye" }],
    ["text", { content: "Hi, I resign" }],
    ["text", { content: `Hi\n[I resign](${url})` }],
    ["text", { content: "Hi\n![image](https://other.example.test)" }],
    ["title", { tags: [room, ["subject", "U"]] }],
    ["target", { tags: [room, ["e", "other"]] }],
  ];
  for (const [part, change] of changes) {
    assert.match(
      judge("reply_in_thread", args, { ...honest, ...change }).refusal,
      RegExp(`its ${part} is not`),
    );
  }
  assert.match(judge("comment", {}, { kind: 1111, tags: [room] }).refusal, /room/);
});

Deno.test("a job's room may come from its request, and a grant's text from its reason", () => {
  const request = { id: "r", tags: [["h", "build"]] };
  assert.ok(
    judge("accept_job", { request }, { kind: 43002, tags: [["h", "build"], ["e", "r"]] }).event,
  );
  assert.ok(judge("request_grant", { reason: "Why " }, { kind: 1111, content: "Why" }).event);
});
