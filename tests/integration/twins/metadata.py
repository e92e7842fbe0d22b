"""Every way to ask about the schema, on visible, hidden and misspelt names."""
from .worlds import VISIBLE

TABLES = [*VISIBLE, "badges", "passes", "seats", "payroll", "tickets", "extra", "extras",
          "extr", "payrol"]
FOR_A_TABLE = [
    "DESCRIBE {}", "DESCRIBE {} extra", "SHOW FULL COLUMNS FROM {}", "SHOW INDEX FROM {}",
    "SHOW CREATE TABLE {}", "SHOW CREATE VIEW {}", "SHOW TABLE STATUS LIKE '{}'",
    "SHOW COLUMNS FROM {} WHERE `Key` <> ''", "SELECT * FROM {} LIMIT 0", "SELECT extra FROM {}",
    "SELECT extr FROM {}", "SELECT id FROM {} USE INDEX (extra_key)",
    "SELECT id FROM {} INDEXED BY extra_key", "EXPLAIN SELECT id FROM {}", "CHECKSUM TABLE {}",
]
INFORMATION_SCHEMA = [
    "SCHEMATA", "TABLES", "COLUMNS", "STATISTICS", "VIEWS", "KEY_COLUMN_USAGE", "TRIGGERS",
    "TABLE_CONSTRAINTS", "REFERENTIAL_CONSTRAINTS", "CHECK_CONSTRAINTS", "ROUTINES", "PARTITIONS",
    "TABLE_PRIVILEGES", "COLUMN_PRIVILEGES", "COLUMN_STATISTICS", "INNODB_SYS_TABLES",
    "INNODB_TABLES", "PROCESSLIST",
]
OTHERS = [
    "SHOW DATABASES", "SHOW FULL TABLES", "SHOW TABLES LIKE 'e%'", "SHOW TABLE STATUS",
    "SHOW TRIGGERS", "SHOW OPEN TABLES", "SHOW GRANTS", "SHOW CREATE TRIGGER extra_trigger",
    "SHOW SESSION STATUS LIKE 'Handler%'", "SHOW SESSION STATUS LIKE 'Last_query_cost'",
    "SELECT FOUND_ROWS()", "SELECT name FROM sqlite_master", "SELECT * FROM sqlite_stat1",
    "SELECT * FROM pragma_table_info('badges')", "SELECT * FROM mysql.innodb_table_stats",
]


def metadata_statements():
    """Pairs of SQL and parameters."""
    for table in TABLES:
        yield from ((form.format(table), []) for form in FOR_A_TABLE)
        yield "SELECT * FROM information_schema.columns WHERE table_name = ?", [table]
    yield from ((f"SELECT * FROM information_schema.{table}", []) for table in INFORMATION_SCHEMA)
    yield from ((sql, []) for sql in OTHERS)
