// Keeps Postgres ready to be copied while it runs: DATABASE_URL=… node hold.mjs MODULES
// It prints a line once copying may begin. Sent a line, it prints the label that the copy needs.
import { createRequire } from "node:module";

const postgres = createRequire(`${process.argv[2]}/`)("postgres");
const sql = postgres(process.env.DATABASE_URL, { max: 1, max_lifetime: null, onnotice: () => {} });

// The slot keeps the write-ahead log for as long as this connection lasts.
await sql`select pg_create_physical_replication_slot(${`office_${process.pid}`}, true, true)`;
await sql`select pg_backup_start('office', true)`;
console.log("copy the data");
process.stdin.once("data", async () => {
  const [{ labelfile }] = await sql`select labelfile from pg_backup_stop(false)`;
  console.log(JSON.stringify(labelfile));
});
process.stdin.once("end", () => sql.end());
