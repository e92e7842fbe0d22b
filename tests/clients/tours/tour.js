// The tour for Node's drivers. The argument names one.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const env = process.env;
const account = { user: env.DB_USER, password: env.DB_PASSWORD, database: env.DB_NAME };
const options = {
  ...account,
  host: "127.0.0.1",
  port: Number(env.DB_PORT),
  ssl: env.DB_CA ? { ca: readFileSync(env.DB_CA) } : undefined,
  rowsAsArray: true,
  allowPublicKeyRetrieval: process.argv[2] === "mariadb" || undefined,
};
const isMysql2 = process.argv[2] === "mysql2";
const driver = await import(isMysql2 ? "mysql2/promise" : "mariadb");
const rowsOf = (result) => (isMysql2 ? result[0] : result);

const pool = driver.createPool({ ...options, connectionLimit: 2 });
const connection = await driver.createConnection(options);
const query = async (sql) => rowsOf(await connection.query(sql));
const execute = async (sql, values) => rowsOf(await connection.execute(sql, values));
const firstColumn = (rows) => rows.map((row) => row[0]);
const errorNumber = (promise) => promise.then(() => 0, (error) => error.errno);

// Sends KILL QUERY until one of them meets the slow query.
async function isCancelled() {
  const slow = errorNumber(query(env.SLOW_SQL));
  let number;
  while ((number = await Promise.race([slow, sleep(100)])) === undefined) {
    await pool.query(`KILL QUERY ${connection.threadId}`);
  }
  return number === 1317;
}

const report = {
  names: firstColumn(await query("SELECT name FROM customers ORDER BY id")),
  chosen: firstColumn(
    await execute("SELECT name FROM customers WHERE id > ? AND name <> ? AND ? IS NULL LIMIT ?", [
      1, "o'brien", null, isMysql2 ? "5" : 5,
    ]),
  ),
  typed: await execute("SELECT * FROM orders WHERE label = ? AND placed_at < ? ORDER BY id", [
    Buffer.from([0, 255, 39]), new Date(2024, 0, 1, 3),
  ]),
  tables: firstColumn(await query("SHOW TABLES")),
  columns: firstColumn(await query("DESCRIBE customers")),
  // All at once, so that a driver that pipelines does.
  refusals: await Promise.all(env.REFUSED_SQL.split("\n").map((sql) => errorNumber(query(sql)))),
  refusedPrepare: await errorNumber(execute("SELECT remark FROM payroll WHERE id = ?", [1])),
  cancelled: await isCancelled(),
  tls: (await query("SHOW STATUS LIKE 'Ssl_version'"))[0][1],
};
await connection.beginTransaction();
await connection.rollback();
await connection.reset();
if (isMysql2 || connection.info.isMariaDB()) await connection.changeUser(account);
await connection.ping();
report.afterwards = String((await query("SELECT COUNT(*) FROM orders"))[0][0]);
await connection.end();
await pool.end();
console.log(JSON.stringify(report, (_, value) => (typeof value === "bigint" ? `${value}n` : value)));
