"""The tour for Python's drivers. The argument names one."""
import json
import os
import sys
import threading
from functools import partial

LOGIN = {"host": "127.0.0.1", "port": int(os.environ["DB_PORT"]), "user": os.environ["DB_USER"],
         "password": os.environ["DB_PASSWORD"], "database": os.environ["DB_NAME"]}
CA = os.environ["DB_CA"]
VERIFY = {"ssl_ca": CA, "ssl_verify_cert": True, "ssl_verify_identity": True} if CA else {}


def fetch(connection, sql, parameters=None, **options):
    cursor = connection.cursor(**options)
    cursor.execute(sql, parameters)
    rows = list(cursor.fetchall()) if cursor.description else []
    cursor.close()
    return rows


def first_column(rows):
    return [row[0] for row in rows]


def error_number(run, sql):
    try:
        run(sql)
    except Exception as error:
        return getattr(error, "orig", error).args[0]
    return 0


def refusals(run):
    return [error_number(run, sql) for sql in os.environ["REFUSED_SQL"].splitlines()]


def is_cancelled(run, run_elsewhere):
    """Sends KILL QUERY until one of them meets the slow query."""
    (connection_id,), = run("SELECT CONNECTION_ID()")
    ended = threading.Event()

    def kill():
        while not ended.wait(0.1):
            run_elsewhere(f"KILL QUERY {connection_id}")

    killer = threading.Thread(target=kill)
    killer.start()
    number = error_number(run, os.environ["SLOW_SQL"])
    ended.set()
    killer.join()
    return number == 1317


def tour(connect, **cursor_options):
    connection = connect()
    run = partial(fetch, connection)
    bind = partial(run, **cursor_options)
    report = {
        "names": first_column(run("SELECT name FROM customers ORDER BY id")),
        "chosen": first_column(bind("SELECT name FROM customers WHERE id > %s AND name <> %s"
                                    " AND %s IS NULL ORDER BY id LIMIT %s",
                                    (1, "o'brien", None, 5))),
        "typed": [[repr(bytes(cell) if isinstance(cell, bytearray) else cell) for cell in row]
                  for row in bind("SELECT * FROM orders WHERE label = %s AND weight < %s"
                                  " ORDER BY id", (b"\x00\xff'", 0.3))],
        "tables": first_column(run("SHOW TABLES")),
        "columns": first_column(run("DESCRIBE customers")),
        "refusals": refusals(run),
        "cancelled": is_cancelled(run, partial(fetch, connect())),
        "tls": run("SHOW STATUS LIKE 'Ssl_version'")[0][1],
    }
    connection.rollback()
    connection.ping()
    report["afterwards"] = str(run("SELECT COUNT(*) FROM orders")[0][0])
    connection.commit()
    connection.close()
    return report


def pymysql_tour():
    import pymysql
    return tour(partial(pymysql.connect, **LOGIN, **VERIFY))


def mysqlclient_tour():
    import MySQLdb
    tls = {"ssl": {"ca": CA}, "ssl_mode": "VERIFY_IDENTITY"} if CA else {}
    connect = partial(MySQLdb.connect, **LOGIN, **tls)
    connection = connect()
    connection.change_user(LOGIN["user"], LOGIN["password"], LOGIN["database"])
    return {**tour(connect), "changed": fetch(connection, "SELECT COUNT(*) FROM customers")}


def connector_tour(**options):
    """Connections come from a pool, which resets them on their return."""
    import mysql.connector
    connect = partial(mysql.connector.connect, **LOGIN, **VERIFY, **options, pool_size=3)
    connect().close()
    connection = connect()
    connection.cmd_change_user(LOGIN["user"], LOGIN["password"], LOGIN["database"])
    return {**tour(connect, prepared=True),
            "changed": fetch(connection, "SELECT COUNT(*) FROM customers")}


if __name__ == "__main__":
    print(json.dumps({"pymysql": pymysql_tour, "mysqlclient": mysqlclient_tour,
                      "connector-c": connector_tour,
                      "connector-pure": partial(connector_tour, use_pure=True)}[sys.argv[1]]()))
