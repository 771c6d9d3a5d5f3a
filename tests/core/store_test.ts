import assert from "node:assert/strict";
import { tryLease } from "../../src/core/lease.ts";
import { statePath, Store } from "../../src/core/store.ts";
import { Machine } from "../support/machine.ts";

const FIRST = ["CREATE TABLE notes (text TEXT)"];
const SECOND = [...FIRST, "ALTER TABLE notes ADD COLUMN size INTEGER DEFAULT 7"];

Deno.test("a store is private, migrates forward with its rows, and refuses a newer file", () => {
  using machine = new Machine();
  const path = statePath(machine.hermesHome, "a.db");
  {
    using store = new Store(path, FIRST);
    store.run("INSERT INTO notes VALUES (?)", "kept");
    for (const file of [path, `${path}-wal`]) assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
  }
  using store = new Store(path, SECOND);
  assert.deepEqual({ ...store.get("SELECT * FROM notes") }, { text: "kept", size: 7 });
  assert.throws(() => new Store(path, FIRST), /newer Satchel/);
});

Deno.test("a full store says so, and keeps what it had and nothing of the failed change", () => {
  using machine = new Machine();
  using store = new Store(statePath(machine.hermesHome, "a.db"), FIRST);
  store.run("INSERT INTO notes VALUES ('kept')");
  store.all("PRAGMA max_page_count = 4");
  const overfill = () => {
    store.run("INSERT INTO notes VALUES ('lost')");
    store.run("INSERT INTO notes VALUES (?)", "x".repeat(100_000));
  };
  assert.throws(() => store.transaction(overfill), /a\.db: .*full.*Free some disk space/);
  assert.deepEqual(store.all("SELECT text FROM notes").map((row) => row.text), ["kept"]);
});

Deno.test("a corrupt store is reported and left as it is", () => {
  using machine = new Machine({ "a.db": "not a database ".repeat(100) });
  assert.throws(
    () => new Store(`${machine.work}/a.db`, FIRST),
    /a\.db: .*Restore it from a backup/,
  );
  assert.equal(machine.read("a.db"), "not a database ".repeat(100));
});

Deno.test("a lease has one holder at a time", () => {
  using machine = new Machine();
  const path = statePath(machine.hermesHome, "a.lock");
  const first = tryLease(path);
  assert.equal(tryLease(path), undefined);
  first.close();
  using second = tryLease(path);
  assert.ok(second);
});
