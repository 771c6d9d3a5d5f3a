import assert from "node:assert/strict";
import { Desk, UNMETERED } from "../mail/desk.ts";
import { describeStore, timed } from "./measure.ts";

export const SOAK = {
  async mail() {
    await using desk = new Desk(UNMETERED);
    for (let stored = 0; stored < 10_000; stored += 2000) {
      let shown = 0;
      const ms = await timed(async () => {
        // The server hands out only its newest 50 bodies.
        for (let batch = 0; batch < 40; batch++) {
          desk.lair.deliverMany(50);
          desk.pass(1);
          await desk.catchUp();
          for (let turn; (turn = await desk.begin()).numbers.length > 0; await turn.end()) {
            shown += turn.numbers.length;
          }
        }
      });
      assert.equal(shown, 2000);
      console.log(
        `mails ${stored + 2000}: ${(ms / 2000).toFixed(1)} ms each; ${describeStore(desk.machine)}`,
      );
    }
  },
};
