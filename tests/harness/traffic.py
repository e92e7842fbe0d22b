"""Steady load on replicas, in which every answer is checked and tells which host gave it."""
import random
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pymysql

from .process import wait_until
from .server import Database, Server, catch_up

ROWS = 2000
LONGEST_RUN_S = 100


class Call(NamedTuple):
    start: float
    end: float
    host: int | None  # the port of the server that answered
    error: int | None
    rows: int  # how many had arrived


def traffic_database(primary: Server, replicas: Sequence[Server]) -> Database:
    database = Database(primary, f"""
        CREATE TABLE numbers (id INT PRIMARY KEY, payload VARCHAR(500))
            SELECT seq AS id, LPAD(seq, 500, '.') AS payload FROM seq_1_to_{ROWS};
        CREATE TABLE origin (port INT PRIMARY KEY)""")
    catch_up(primary, [replica for replica in replicas if replica is not primary])
    for replica in replicas:
        replica.run("INSERT INTO origin VALUES (%s)", [replica.port], database.name)
    return database


def call(connection: Any, first: int, count: int) -> Call:
    start, host, error, rows = time.monotonic(), None, None, 0
    cursor = connection.cursor(pymysql.cursors.SSCursor)
    try:
        cursor.execute("SELECT id, payload, port FROM numbers, origin"
                       f" WHERE id BETWEEN {first} AND {first + count - 1} ORDER BY id")
        for number, payload, host in cursor:
            assert (number, payload) == (first + rows, str(number).rjust(500, ".")), "a wrong row"
            rows += 1
        assert rows == count, f"{rows} of {count} rows came as a whole result"
    except pymysql.MySQLError as failure:
        error = failure.args[0]
        assert connection.open, f"disconnected: {failure}"
        if connection._result:  # PyMySQL would go on reading a result that has ended in an error
            connection._result.unbuffered_active = False
    return Call(start, time.monotonic(), host, error, rows)


class Traffic:
    """Clients that query for the length of a `with` block, each on one connection.

    Each asks for as many rows as its entry in `sizes`. A wrong or incomplete answer, or a lost
    connection, is raised at the end of the block.
    """

    def __init__(self, connect: Callable[[], Any], sizes: Sequence[int], pause: float = 0.02):
        self.calls: list[Call] = []
        self.faults: list[Exception] = []
        self.pause = pause
        self.ended = threading.Event()
        self.clients = [threading.Thread(target=self.client, args=(connect(), size, seed))
                        for seed, size in enumerate(sizes)]

    def __enter__(self) -> "Traffic":
        for client in self.clients:
            client.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        for client in self.clients:
            client.join()
        if self.faults:
            raise self.faults[0]

    def client(self, connection: Any, size: int, seed: int) -> None:
        choices = random.Random(seed)
        deadline = time.monotonic() + LONGEST_RUN_S
        try:
            with connection:
                while not self.ended.wait(self.pause) and time.monotonic() < deadline:
                    self.calls.append(call(connection, choices.randint(1, ROWS - size + 1), size))
        except Exception as fault:
            self.faults.append(fault)

    def errors(self) -> list[Call]:
        return [call for call in self.calls if call.error is not None]

    def wait_for_hosts(self, *servers: Server, calls: int = 100) -> None:
        """Waits for that many new calls in a row that just these servers answered."""
        now, wanted = time.monotonic(), {(server.port, None) for server in servers}

        def settled() -> bool:
            latest = [call for call in self.calls[-calls:] if call.start > now]
            return bool(self.faults) or (
                len(latest) == calls and {(call.host, call.error) for call in latest} == wanted)

        wait_until(settled, what=f"answers from {[server.address for server in servers]}")
