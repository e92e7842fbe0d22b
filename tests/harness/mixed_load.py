"""Clients of every front and every bad habit, which note what each of their calls came to."""
import itertools
import json
import random
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .faulty import HangUp
from .gateway import Gateway
from .mcp import HttpClient, Json, StdioClient, document_of
from .raw import Command, RawClient, Reply, ServerError, command, packets, raw_connect

ENDLESS = ("SELECT COUNT(*), '{tag}' FROM orders a, orders b, orders c, orders d"
           " WHERE a.id + b.id + c.id + d.id > 0")
FLOOD = "SELECT REPEAT(a.tenant, 1000), '{tag}' FROM orders a, orders b"
ROWS = "SELECT id, '{tag}' FROM orders WHERE id BETWEEN {first} AND {last} ORDER BY id"
TIMEOUT, CANCELLED, UNAVAILABLE, NO_SUCH_TABLE = 3024, 1317, 1429, 1146


class Seen(NamedTuple):
    """What a client got. Both are None if it did not wait for the answer."""

    succeeded: bool | None
    rows: int | None


def unreliable(seed: int, share: float) -> Callable[[bytes], Iterator[bytes]]:
    """For FaultyServer: splits, stalls or cuts that share of the replies that carry a tag."""
    choices = random.Random(seed)

    def fault(reply: bytes) -> Iterator[bytes]:
        if b"tag-" not in reply or choices.random() > share:
            yield reply
            return
        at = choices.randrange(len(reply))
        yield reply[:at]
        if choices.random() < 0.5:
            raise HangUp
        time.sleep(choices.choice([0.001, 0.05, 1.5]))
        yield reply[at:]
    return fault


class MixedLoad:
    """Runs each habit on its own thread for the length of a `with` block."""

    def __init__(self, gateway: Gateway, database: str):
        self.gateway, self.database = gateway, database
        self.seen: dict[str, Seen] = {}
        self.rounds: dict[str, int] = {}
        self.faults: list[Exception] = []
        self.numbers = itertools.count()
        self.ended = threading.Event()
        habits = [(self.text, 0.005), (self.text, 0.005), (self.pipelined, 0.02),
                  (self.prepared, 0.005), (self.over_http, 0.01), (self.batch_over_http, 0.1),
                  (self.over_stdio, 0.5), (self.by_command, 0.5), (self.refused, 0.02),
                  (self.leave_http, 0.5), (self.disconnect, 0.3), (self.never_read, 0.5),
                  (self.trickle_login, 0.1), (self.time_out, 0.5), (self.kill, 0.5),
                  (self.cancel, 1), (self.reload, 0.5)]
        self.threads = [threading.Thread(target=self.repeat, args=(habit, pause, seed))
                        for seed, (habit, pause) in enumerate(habits)]
        self.habit_names = {habit.__name__ for habit, _ in habits}

    def __enter__(self) -> "MixedLoad":
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        for thread in self.threads:
            thread.join()
        if self.faults:
            raise self.faults[0]

    def repeat(self, habit: Callable[[random.Random], None], pause: float, seed: int) -> None:
        choices = random.Random(seed)
        try:
            while not self.ended.wait(pause):
                habit(choices)
                self.rounds[habit.__name__] = self.rounds.get(habit.__name__, 0) + 1
        except Exception as fault:
            self.faults.append(fault)
            self.ended.set()

    def connect(self, agent: str = "agent") -> RawClient:
        return raw_connect(self.gateway, self.database, agent)

    def new_tag(self) -> str:
        tag = f"tag-{next(self.numbers)}"
        self.seen[tag] = Seen(None, None)
        return tag

    def pick_rows(self, choices: random.Random) -> dict[str, Any]:
        first = choices.randint(1, 400)
        return {"tag": self.new_tag(), "first": first, "last": first + choices.randint(0, 99)}

    def note_rows(self, asked: dict[str, Any], rows: list[Any], succeeded: bool) -> None:
        whole = [(number, asked["tag"]) for number in range(asked["first"], asked["last"] + 1)]
        assert rows == (whole if succeeded else whole[:len(rows)]), f"wrong rows for {asked}"
        self.seen[asked["tag"]] = Seen(succeeded, len(rows) if succeeded else None)

    def note_reply(self, asked: dict[str, Any], reply: Reply) -> None:
        assert not reply.error or reply.error.number in (TIMEOUT, UNAVAILABLE), reply.error
        self.note_rows(asked, [(int(number), tag.decode()) for number, tag in reply.rows],
                       not reply.error)

    def note_document(self, asked: dict[str, Any], document: Json) -> None:
        assert document.get("error", {}).get("code") in (None, "TIMEOUT", "UNAVAILABLE"), document
        self.note_rows(asked, list(map(tuple, document.get("rows", []))),
                       document["evidence_status"] == "EVIDENCE")

    def note_error(self, tag: str, reply: Reply, *numbers: int) -> None:
        assert reply.error and reply.error.number in numbers, reply.error
        self.seen[tag] = Seen(False, None)

    def text(self, choices: random.Random) -> None:
        with self.connect() as client:
            for _ in range(choices.randint(1, 10)):
                asked = self.pick_rows(choices)
                self.note_reply(asked, client.query(ROWS.format(**asked), check=False))

    def pipelined(self, choices: random.Random) -> None:
        batch = [self.pick_rows(choices) for _ in range(5)]
        with self.connect() as client:
            client.send(*(command(Command.QUERY, ROWS.format(**asked)) for asked in batch))
            for asked in batch:
                self.note_reply(asked, client.read_reply(check=False))

    def prepared(self, choices: random.Random) -> None:
        sql = ROWS.replace("'{tag}'", "CONCAT(?)").format(first="?", last="?")
        with self.connect() as client:
            try:
                statement = client.prepare(sql)
            except ServerError as error:
                assert error.number in (TIMEOUT, UNAVAILABLE), error
                return
            for _ in range(choices.randint(1, 10)):
                asked = self.pick_rows(choices)
                self.note_reply(asked, client.execute(statement, list(asked.values()), check=False))

    def over_http(self, choices: random.Random) -> None:
        asked = self.pick_rows(choices)
        with HttpClient(self.gateway) as client:
            self.note_document(asked, client.query(ROWS.format(**asked)))

    def batch_over_http(self, choices: random.Random) -> None:
        batch = [self.pick_rows(choices) for _ in range(3)]
        with HttpClient(self.gateway, modern=False) as client:
            messages = [client.call_message(sql=ROWS.format(**asked)) for asked in batch]
            client.send(json.dumps(messages).encode())
            results = {reply["id"]: reply["result"] for reply in json.loads(client.receive_bytes())}
        for asked, message in zip(batch, messages):
            self.note_document(asked, document_of(results[message["id"]]))

    def over_stdio(self, choices: random.Random) -> None:
        with StdioClient.beside(self.gateway) as client:
            for _ in range(10):
                asked = self.pick_rows(choices)
                self.note_document(asked, client.query(ROWS.format(**asked)))

    def by_command(self, choices: random.Random) -> None:
        asked = self.pick_rows(choices)
        done = self.gateway.cli("query", "--agent", "agent", "--json", ROWS.format(**asked))
        self.note_document(asked, json.loads(done.stdout))

    def leave_http(self, choices: random.Random) -> None:
        with HttpClient(self.gateway, "careless") as client:
            client.start_query(ENDLESS.format(tag=self.new_tag()))
            time.sleep(choices.random() / 20)

    def refused(self, _: random.Random) -> None:
        tag = self.new_tag()
        with self.connect() as client:
            self.note_error(tag, client.query(f"SELECT '{tag}' FROM payroll", check=False),
                            NO_SUCH_TABLE)

    def disconnect(self, choices: random.Random) -> None:
        with self.connect("careless") as client:
            client.send(command(Command.QUERY, ENDLESS.format(tag=self.new_tag())))
            time.sleep(choices.random() / 20)
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def never_read(self, choices: random.Random) -> None:
        with self.connect("careless") as client:
            client.send(command(Command.QUERY, FLOOD.format(tag=self.new_tag())))
            self.ended.wait(2 * choices.random())

    def trickle_login(self, choices: random.Random) -> None:
        with RawClient((self.gateway.host, self.gateway.port)) as client:
            login = packets(client.login_packet(), client.sequence)
            for byte in login[:choices.randrange(len(login))]:
                client.socket.send(bytes([byte]))
                time.sleep(0.005)

    def time_out(self, _: random.Random) -> None:
        tag = self.new_tag()
        with self.connect("careless") as client:
            client.query("SET max_execution_time = 30")
            self.note_error(tag, client.query(ENDLESS.format(tag=tag), check=False), TIMEOUT,
                            UNAVAILABLE)

    def stopped_by(self, stop: Callable[[RawClient, str], object]) -> None:
        tag = self.new_tag()
        with self.connect("careless") as client:
            client.query(f"SET @readgate_run_id = 'run-of-{tag}'")
            client.send(command(Command.QUERY, ENDLESS.format(tag=tag)))
            time.sleep(0.02)
            stop(client, f"run-of-{tag}")
            self.note_error(tag, client.read_reply(check=False), CANCELLED, TIMEOUT, UNAVAILABLE)

    def kill(self, _: random.Random) -> None:
        with self.connect("careless") as other:
            self.stopped_by(lambda client, run: other.query(f"KILL QUERY {client.id}"))

    def cancel(self, _: random.Random) -> None:
        self.stopped_by(lambda client, run: self.gateway.cli("cancel", run, check=True))

    def reload(self, choices: random.Random) -> None:
        settings = self.gateway.settings
        sources = [{**settings["datasources"][0], "pool_size": choices.choice([8, 8, 8, 10])}]
        assert "reloaded" in self.gateway.reload({**settings, "datasources": sources})
