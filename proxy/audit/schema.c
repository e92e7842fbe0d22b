#include "proxy/audit/schema.h"

#include "common/attributes.h"

/* `records` only grows at its end, and a call that succeeds touches no index: lookups by time, by
 * run and by invocation id go through small tables that are written once a batch. */
static const char version_1[] =
    "CREATE TABLE records (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  origin INTEGER,\n"
    "  previous INTEGER,   -- id minus the id of the origin's record before this; 0 for its first\n"
    "  reads INTEGER,\n"
    "  started_at INTEGER, -- microseconds since 1970\n"
    "  duration INTEGER, state INTEGER, flags INTEGER, row_count INTEGER, byte_count INTEGER,\n"
    "  tool_call_id TEXT, parameters TEXT, sql TEXT, sql_run TEXT);\n"
    "CREATE INDEX records_by_state ON records (state) WHERE state <> 2;\n"

    "CREATE TABLE details (id INTEGER PRIMARY KEY, error_code TEXT, error_message TEXT, results "
    "TEXT);\n"

    "CREATE TABLE origins (\n"
    "  id INTEGER PRIMARY KEY, -- that of its first record\n"
    "  last_record INTEGER, run_id TEXT, agent TEXT, datasource TEXT, front TEXT, client TEXT);\n"
    "CREATE INDEX origins_by_run ON origins (run_id);\n"

    "CREATE TABLE reads (\n"
    "  id INTEGER PRIMARY KEY, -- that of its first record\n"
    "  last_record INTEGER, tables TEXT);\n"

    "CREATE TABLE blocks (\n"
    "  id INTEGER PRIMARY KEY, -- that of the first of these consecutive calls of one process\n"
    "  last_record INTEGER, process INTEGER, first_number INTEGER);\n"
    "CREATE INDEX blocks_by_process ON blocks (process, first_number);\n"

    "CREATE TABLE periods (\n"
    "  period INTEGER PRIMARY KEY, -- tens of seconds since 1970\n"
    "  first_record INTEGER, last_record INTEGER);\n"

    "CREATE TABLE cancellations (id INTEGER PRIMARY KEY, run_id TEXT UNIQUE, cancelled_at TEXT);\n"

    "CREATE VIEW calls AS SELECT\n"
    "  r.id,\n"
    "  (SELECT printf('%016x-%d', b.process, b.first_number + r.id - b.id) FROM blocks b\n"
    "    WHERE b.id <= r.id ORDER BY b.id DESC LIMIT 1) AS invocation_id,\n"
    "  o.run_id, r.tool_call_id, o.agent, o.datasource, o.front, o.client AS client_address,\n"
    "  r.sql, r.sql_run, r.parameters, coalesce(t.tables, '{}') AS tables,\n"
    "  CASE r.state WHEN 0 THEN 'rejected' WHEN 1 THEN 'running' WHEN 2 THEN 'succeeded'\n"
    "    WHEN 3 THEN 'failed' WHEN 4 THEN 'timed_out' WHEN 5 THEN 'cancelled'\n"
    "    ELSE 'interrupted' END AS state,\n"
    "  d.error_code, d.error_message,\n"
    "  CASE WHEN r.state = 1 THEN NULL WHEN r.state <> 2 THEN 'ERROR'\n"
    "    WHEN r.flags & 1 THEN 'PARTIAL_EVIDENCE' WHEN r.row_count = 0 THEN 'NO_EVIDENCE'\n"
    "    ELSE 'EVIDENCE' END AS evidence_status,\n"
    "  r.row_count AS rows, r.byte_count AS bytes, r.flags & 1 AS truncated,\n"
    "  strftime('%Y-%m-%dT%H:%M:%S.', r.started_at / 1000000, 'unixepoch')\n"
    "    || printf('%06dZ', r.started_at % 1000000) AS started_at,\n"
    "  strftime('%Y-%m-%dT%H:%M:%S.', (r.started_at + r.duration) / 1000000, 'unixepoch')\n"
    "    || printf('%06dZ', (r.started_at + r.duration) % 1000000) AS finished_at,\n"
    "  r.duration AS duration_us, r.flags >> 1 & 1 AS record_cut,\n"
    "  d.results, r.flags >> 2 & 1 AS results_cut\n"
    "FROM records r\n"
    "JOIN origins o ON o.id = r.origin AND r.id BETWEEN o.id AND o.last_record\n"
    "LEFT JOIN reads t ON t.id = r.reads\n"
    "LEFT JOIN details d ON d.id = r.id;\n";

static const char *const steps[] = { version_1 };

const struct schema audit_schema = { steps, COUNT_OF(steps) };
