#include "proxy/audit/schema.h"

#include "common/attributes.h"

/* `records` only grows at its end, and a call that succeeds touches no index: lookups by time, by
 * run and by invocation id go through small tables that are written once a batch. The numbers of
 * states and flags are those of audit.h and entry.h, and the places in an array those of pack.h. */
static const char tables_1[] =
    "CREATE TABLE records (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  origin INTEGER,\n"
    "  previous INTEGER,   -- id minus the id of the origin's record before this; 0 for its first\n"
    "  shape INTEGER,\n"
    "  started_at INTEGER, -- microseconds since 1970\n"
    "  duration INTEGER, state INTEGER, flags INTEGER, row_count INTEGER, byte_count INTEGER,\n"
    "  tool_call_id TEXT, error_code TEXT, error_message TEXT,\n"
    "  followers TEXT,     -- the next records, as far as they differ from this one\n"
    "  parameters TEXT,\n"
    "  sql TEXT, sql_run TEXT, -- without the heads and tails of the shape\n"
    "  results TEXT);\n"
    "CREATE INDEX records_by_state ON records (state) WHERE state <> 2;\n"

    "CREATE TABLE origins (\n"
    "  id INTEGER PRIMARY KEY, -- that of its first record\n"
    "  last_record INTEGER, run_id TEXT, agent TEXT, datasource TEXT, front TEXT, client TEXT);\n"
    "CREATE INDEX origins_by_run ON origins (run_id);\n"

    "CREATE TABLE shapes (\n"
    "  id INTEGER PRIMARY KEY, -- that of its first record\n"
    "  last_record INTEGER, tables TEXT,\n"
    "  sql_head TEXT, sql_tail TEXT, run_head TEXT, run_tail TEXT);\n"

    "CREATE TABLE blocks (\n"
    "  id INTEGER PRIMARY KEY, -- that of the first of these consecutive calls of one process\n"
    "  last_record INTEGER, process INTEGER, first_number INTEGER);\n"
    "CREATE INDEX blocks_by_process ON blocks (process, first_number);\n"

    "CREATE TABLE periods (\n"
    "  period INTEGER PRIMARY KEY, -- tens of seconds since 1970\n"
    "  first_record INTEGER, last_record INTEGER);\n"

    "CREATE TABLE cancellations (id INTEGER PRIMARY KEY, run_id TEXT UNIQUE, cancelled_at TEXT);\n";

static const char views_1[] =
    "CREATE VIEW unpacked AS SELECT\n"
    "  r.id + f.key AS id, r.id AS stored_in, r.state, r.results,\n"
    "  r.started_at + ifnull(json_extract(f.value, '$[0]'), 0) AS started_at,\n"
    "  ifnull(json_extract(f.value, '$[1]'), r.duration) AS duration,\n"
    "  coalesce(json_extract(f.value, '$[2]'), r.sql, '') AS sql,\n"
    "  coalesce(json_extract(f.value, '$[3]'), r.sql_run, '') AS sql_run,\n"
    "  ifnull(json_extract(f.value, '$[4]'), r.origin) AS origin,\n"
    "  ifnull(json_extract(f.value, '$[5]'), r.previous) AS previous,\n"
    "  coalesce(json_extract(f.value, '$[6]'), r.parameters, '[]') AS parameters,\n"
    "  ifnull(json_extract(f.value, '$[7]'), r.row_count) AS row_count,\n"
    "  ifnull(json_extract(f.value, '$[8]'), r.byte_count) AS byte_count,\n"
    "  ifnull(json_extract(f.value, '$[9]'), r.shape) AS shape,\n"
    "  nullif(ifnull(json_extract(f.value, '$[10]'), r.tool_call_id), '') AS tool_call_id,\n"
    "  ifnull(json_extract(f.value, '$[11]'), r.flags) AS flags,\n"
    "  nullif(ifnull(json_extract(f.value, '$[12]'), r.error_code), '') AS error_code,\n"
    "  nullif(ifnull(json_extract(f.value, '$[13]'), r.error_message), '') AS error_message\n"
    "FROM records r, json_each(ifnull(r.followers, '[[]]')) f;\n"

    "CREATE VIEW calls AS SELECT\n"
    "  r.id,\n"
    "  (SELECT printf('%016x-%d', b.process, b.first_number + r.id - b.id) FROM blocks b\n"
    "    WHERE b.id <= r.id ORDER BY b.id DESC LIMIT 1) AS invocation_id,\n"
    "  o.run_id, r.tool_call_id, o.agent, o.datasource, o.front, o.client AS client_address,\n"
    "  nullif(ifnull(s.sql_head, '') || r.sql || ifnull(s.sql_tail, ''), '') AS sql,\n"
    "  nullif(ifnull(s.run_head, '') || r.sql_run || ifnull(s.run_tail, ''), '') AS sql_run,\n"
    "  r.parameters, s.tables,\n"
    "  CASE r.state WHEN 0 THEN 'rejected' WHEN 1 THEN 'running' WHEN 2 THEN 'succeeded'\n"
    "    WHEN 3 THEN 'failed' WHEN 4 THEN 'timed_out' WHEN 5 THEN 'cancelled'\n"
    "    ELSE 'interrupted' END AS state,\n"
    "  r.error_code, r.error_message,\n"
    "  CASE WHEN r.state = 1 THEN NULL WHEN r.state <> 2 THEN 'ERROR'\n"
    "    WHEN r.flags & 1 THEN 'PARTIAL_EVIDENCE' WHEN r.row_count = 0 THEN 'NO_EVIDENCE'\n"
    "    ELSE 'EVIDENCE' END AS evidence_status,\n"
    "  r.row_count AS rows, r.byte_count AS bytes, r.flags & 1 AS truncated,\n"
    "  strftime('%Y-%m-%dT%H:%M:%S.', r.started_at / 1000000, 'unixepoch')\n"
    "    || printf('%06dZ', r.started_at % 1000000) AS started_at,\n"
    "  strftime('%Y-%m-%dT%H:%M:%S.', (r.started_at + r.duration) / 1000000, 'unixepoch')\n"
    "    || printf('%06dZ', (r.started_at + r.duration) % 1000000) AS finished_at,\n"
    "  r.duration AS duration_us, r.flags >> 1 & 1 AS record_cut,\n"
    "  r.results, r.flags >> 2 & 1 AS results_cut, r.started_at AS started_us, r.stored_in\n"
    "FROM unpacked r\n"
    "LEFT JOIN origins o ON o.id = r.origin\n"
    "LEFT JOIN shapes s ON s.id = r.shape;\n";

static const struct schema_step steps[] = { { tables_1, views_1 } };

const struct schema audit_schema = { steps, COUNT_OF(steps) };
