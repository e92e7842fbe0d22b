"""A small MySQL client that shows what drivers hide: packets, status, warnings and definitions."""
import hashlib
import socket
import ssl
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from pymysql.constants import CLIENT, FIELD_TYPE, FLAG

from .process import SECRET

MAX_PAYLOAD = 0xFFFFFF
LAST_PREPARED = 0xFFFFFFFF
NATIVE, SHA2 = "mysql_native_password", "caching_sha2_password"
CAPABILITIES = (CLIENT.LONG_PASSWORD | CLIENT.LONG_FLAG | CLIENT.PROTOCOL_41 | CLIENT.TRANSACTIONS
                | CLIENT.SECURE_CONNECTION | CLIENT.MULTI_RESULTS | CLIENT.PLUGIN_AUTH
                | CLIENT.PLUGIN_AUTH_LENENC_CLIENT_DATA)
IN_TRANSACTION, AUTOCOMMIT, MORE_RESULTS, CURSOR_EXISTS, LAST_ROW_SENT = 1, 2, 8, 64, 128
INTEGER_WIDTHS = {FIELD_TYPE.TINY: 1, FIELD_TYPE.SHORT: 2, FIELD_TYPE.YEAR: 2, FIELD_TYPE.INT24: 4,
                  FIELD_TYPE.LONG: 4, FIELD_TYPE.LONGLONG: 8}


class Command(IntEnum):
    QUIT = 0x01
    INIT_DB = 0x02
    QUERY = 0x03
    FIELD_LIST = 0x04
    STATISTICS = 0x09
    PROCESS_KILL = 0x0C
    PING = 0x0E
    CHANGE_USER = 0x11
    STMT_PREPARE = 0x16
    STMT_EXECUTE = 0x17
    STMT_SEND_LONG_DATA = 0x18
    STMT_CLOSE = 0x19
    STMT_RESET = 0x1A
    SET_OPTION = 0x1B
    STMT_FETCH = 0x1C
    RESET_CONNECTION = 0x1F


class Column(NamedTuple):
    schema: str
    table: str
    original_table: str
    name: str
    original_name: str
    collation: int
    length: int
    type: int
    flags: int
    decimals: int


class Error(NamedTuple):
    number: int
    state: str
    message: str


@dataclass
class Reply:
    """An OK, an error, or a result, which may end in an error. Equal replies compare equal.

    Text cells are bytes. Binary cells are int, float or bytes, with dates and times as text.
    """

    columns: list[Column] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    status: int = 0
    warning_count: int = 0
    error: Error | None = None


@dataclass
class Statement:
    id: int
    parameter_count: int
    columns: list[Column]


class Typed(NamedTuple):
    """A parameter of any type. `data` is as on the wire, or empty if it was sent as long data."""

    type: int
    data: bytes = b""


LONG_DATA = Typed(FIELD_TYPE.STRING)


class ServerError(Exception):
    def __init__(self, reply: Reply):
        assert reply.error
        self.reply = reply
        self.number, self.state, self.message = reply.error
        super().__init__(f"{self.number} ({self.state}): {self.message}")


class Reader:
    def __init__(self, payload: bytes):
        self.payload, self.at = payload, 0

    def take(self, size: int) -> bytes:
        assert self.at + size <= len(self.payload), f"short packet {self.payload[:200]!r}"
        self.at += size
        return self.payload[self.at - size:self.at]

    def integer(self, width: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(width), "little", signed=signed)

    def length(self) -> int:
        first = self.integer(1)
        return first if first < 0xFB else self.integer({0xFC: 2, 0xFD: 3, 0xFE: 8}[first])

    def text(self) -> bytes:
        return self.take(self.length())

    def string(self) -> bytes:
        return self.take(self.payload.index(0, self.at) + 1 - self.at)[:-1]

    def rest(self) -> bytes:
        return self.take(len(self.payload) - self.at)


def as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def with_length(data: bytes) -> bytes:
    if len(data) < 0xFB:
        return bytes([len(data)]) + data
    return b"\xfe" + struct.pack("<Q", len(data)) + data


def packets(payload: bytes, sequence: int = 0) -> bytes:
    parts = [payload[at:at + MAX_PAYLOAD] for at in range(0, len(payload) + 1, MAX_PAYLOAD)]
    return b"".join(struct.pack("<I", len(part) | (sequence + index) % 256 << 24) + part
                    for index, part in enumerate(parts))


def command(code: int, arguments: str | bytes = b"") -> bytes:
    return bytes([code]) + as_bytes(arguments)


def statement_command(code: int, statement: Statement | int, arguments: bytes = b"") -> bytes:
    number = statement if isinstance(statement, int) else statement.id
    return command(code, struct.pack("<I", number) + arguments)


def typed(value: Any) -> Typed:
    if isinstance(value, Typed):
        return value
    match value:
        case None:
            return Typed(FIELD_TYPE.NULL)
        case int():
            unsigned = 0x8000 if value >= 2**63 else 0
            return Typed(FIELD_TYPE.LONGLONG | unsigned, struct.pack("<Q", value % 2**64))
        case float():
            return Typed(FIELD_TYPE.DOUBLE, struct.pack("<d", value))
        case bytes():
            return Typed(FIELD_TYPE.BLOB, with_length(value))
    return Typed(FIELD_TYPE.VAR_STRING, with_length(str(value).encode()))


def execute_command(statement: Statement | int, values: Sequence[Any] = (), cursor: bool = False,
                    with_types: bool = True) -> bytes:
    arguments = struct.pack("<BI", cursor, 1)
    if values:
        nulls = sum(1 << index for index, value in enumerate(values) if value is None)
        arguments += nulls.to_bytes((len(values) + 7) // 8, "little") + bytes([with_types])
        if with_types:
            arguments += b"".join(struct.pack("<H", typed(value).type) for value in values)
        arguments += b"".join(typed(value).data for value in values)
    return statement_command(Command.STMT_EXECUTE, statement, arguments)


def xor(data: bytes, key: bytes) -> bytes:
    return bytes(byte ^ key[index % len(key)] for index, byte in enumerate(data))


def login_proof(plugin: str, password: str, scramble: bytes) -> bytes:
    if not password:
        return b""
    digest = hashlib.sha256 if plugin == SHA2 else hashlib.sha1
    once = digest(password.encode()).digest()
    twice = digest(once).digest()
    return xor(once, digest(twice + scramble if plugin == SHA2 else scramble + twice).digest())


def parse_error(payload: bytes) -> Error:
    has_state = payload[3:4] == b"#"
    return Error(int.from_bytes(payload[1:3], "little"), payload[4:9].decode() if has_state else "",
                 payload[9 if has_state else 3:].decode(errors="backslashreplace"))


def parse_column(payload: bytes) -> Column:
    reader = Reader(payload)
    assert reader.text() == b"def"
    names = [reader.text().decode(errors="backslashreplace") for _ in range(5)]
    return Column._make([*names, *struct.unpack("<HIBHBxx", reader.text())])


def temporal_text(column: Column, data: bytes) -> bytes:
    if column.type == FIELD_TYPE.TIME:
        negative, days, hours, minutes, seconds, fraction = struct.unpack(
            "<BIBBBI", data.ljust(12, b"\0"))
        text = f"{'-' * negative}{24 * days + hours:02}:{minutes:02}:{seconds:02}"
    else:
        *parts, fraction = struct.unpack("<HBBBBBI", data.ljust(11, b"\0"))
        text = "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*parts)
        if column.type == FIELD_TYPE.DATE:
            return text[:10].encode()
    if 0 < column.decimals <= 6 or fraction:
        text += f".{fraction:06}"[:1 + (column.decimals or 6)]
    return text.encode()


def binary_value(reader: Reader, column: Column) -> Any:
    if column.type in INTEGER_WIDTHS:
        return reader.integer(INTEGER_WIDTHS[column.type], not column.flags & FLAG.UNSIGNED)
    if column.type == FIELD_TYPE.FLOAT:
        return struct.unpack("<f", reader.take(4))[0]
    if column.type == FIELD_TYPE.DOUBLE:
        return struct.unpack("<d", reader.take(8))[0]
    if column.type in (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP, FIELD_TYPE.TIME):
        return temporal_text(column, reader.text())
    return reader.text()


def text_value(reader: Reader) -> bytes | None:
    if reader.payload[reader.at] != 0xFB:
        return reader.text()
    reader.take(1)
    return None


def parse_row(payload: bytes, columns: Sequence[Column], binary: bool) -> tuple[Any, ...]:
    reader = Reader(payload)
    if binary:
        assert reader.integer(1) == 0
        nulls = reader.integer((len(columns) + 9) // 8) >> 2
        row = tuple(None if nulls >> index & 1 else binary_value(reader, column)
                    for index, column in enumerate(columns))
    else:
        row = tuple(text_value(reader) for _ in columns)
    assert not reader.rest(), "a row is longer than its columns"
    return row


def is_eof(payload: bytes) -> bool:
    return payload[0] == 0xFE and len(payload) < 9


def checked(reply: Reply, check: bool = True) -> Reply:
    if check and reply.error:
        raise ServerError(reply)
    return reply


class RawClient:
    """One connection, to a gateway or a server. It has read the greeting, and no more.

    An error reply raises ServerError; with `check=False` it is returned in `Reply.error`.
    A closed connection raises ConnectionError.
    """

    def __init__(self, address: tuple[str, int] | Path, timeout: float = 60):
        if isinstance(address, Path):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(timeout)
            self.socket.connect(str(address))
        else:
            self.socket = socket.create_connection(address, timeout)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.sequence = 0
        self.collation = 45
        try:
            self.read_greeting()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "RawClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Without COM_QUIT."""
        self.input.close()
        self.socket.close()

    def read_exactly(self, size: int) -> bytes:
        data = self.input.read(size)
        if len(data) < size:
            raise ConnectionError("the other side closed the connection")
        return data

    def read_packet(self, in_sequence: bool = True) -> bytes:
        payload = b""
        while True:
            header = self.read_exactly(4)
            assert not in_sequence or header[3] == self.sequence, "a packet is out of sequence"
            self.sequence, in_sequence = (header[3] + 1) % 256, True
            part = self.read_exactly(int.from_bytes(header[:3], "little"))
            payload += part
            if len(part) < MAX_PAYLOAD:
                return payload

    def write_packet(self, payload: bytes) -> None:
        """Continues the current exchange."""
        self.socket.sendall(packets(payload, self.sequence))
        self.sequence = (self.sequence + 1 + len(payload) // MAX_PAYLOAD) % 256

    def send(self, *commands: bytes) -> None:
        """Sends the commands in one write. Read their replies in the same order."""
        self.socket.sendall(b"".join(map(packets, commands)))
        self.sequence = 1

    def is_closed_by_peer(self) -> bool:
        """Waits for the next byte or the end of the stream."""
        try:
            return not self.input.peek(1)
        except (ConnectionError, ssl.SSLError):
            return True

    def read_greeting(self) -> None:
        reader = Reader(self.read_packet())
        if reader.integer(1) != 10:
            raise ServerError(Reply(error=parse_error(reader.payload)))
        self.version = reader.string().decode()
        self.id, self.scramble, low, self.greeting_collation, self.greeting_status, high = (
            struct.unpack("<I8sxHBHH11x", reader.take(31)))
        self.offered = low | high << 16
        self.scramble += reader.take(13)[:12]
        self.plugin = reader.string().decode()

    def login_prefix(self, capabilities: int) -> bytes:
        return struct.pack("<IIB23x", capabilities, 2**30, self.collation)

    def start_tls(self, context: ssl.SSLContext) -> None:
        self.write_packet(self.login_prefix(CAPABILITIES | CLIENT.SSL))
        self.input.close()
        self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        self.input = self.socket.makefile("rb")

    def login_packet(self, user: str | bytes = "agent", password: str = SECRET,
                     database: str | bytes | None = None, plugin: str | None = None,
                     capabilities: int = CAPABILITIES) -> bytes:
        plugin = plugin or self.plugin
        capabilities |= CLIENT.SSL if isinstance(self.socket, ssl.SSLSocket) else 0
        capabilities |= CLIENT.CONNECT_WITH_DB if database else 0
        return (self.login_prefix(capabilities) + as_bytes(user) + b"\0"
                + with_length(login_proof(plugin, password, self.scramble))
                + (as_bytes(database) + b"\0" if database else b"")
                + (plugin.encode() + b"\0" if capabilities & CLIENT.PLUGIN_AUTH else b""))

    def log_in(self, user: str | bytes = "agent", password: str = SECRET,
               database: str | bytes | None = None, plugin: str | None = None,
               capabilities: int = CAPABILITIES) -> Reply:
        self.write_packet(self.login_packet(user, password, database, plugin, capabilities))
        return self.finish_login(password)

    def change_user(self, user: str = "agent", password: str = SECRET, database: str = "",
                    plugin: str | None = None) -> Reply:
        plugin = plugin or self.plugin
        self.send(command(Command.CHANGE_USER, user.encode() + b"\0"
                          + with_length(login_proof(plugin, password, self.scramble))
                          + database.encode() + b"\0" + struct.pack("<H", self.collation)
                          + plugin.encode() + b"\0"))
        return self.finish_login(password)

    def finish_login(self, password: str) -> Reply:
        while (payload := self.read_packet())[0] in (0x01, 0xFE):
            if payload[0] == 0xFE:
                reader = Reader(payload[1:])
                self.plugin, self.scramble = reader.string().decode(), reader.take(20)
                self.write_packet(login_proof(self.plugin, password, self.scramble))
            elif payload == b"\x01\x04":
                self.send_password(password.encode() + b"\0")
        return checked(self.parse_reply(payload))

    def send_password(self, password: bytes) -> None:
        """What a MySQL server asks for until it has the account in its cache."""
        if isinstance(self.socket, ssl.SSLSocket) or self.socket.family == socket.AF_UNIX:
            self.write_packet(password)
            return
        self.write_packet(b"\x02")
        key = serialization.load_pem_public_key(self.read_packet()[1:])
        assert isinstance(key, rsa.RSAPublicKey)
        self.write_packet(key.encrypt(xor(password, self.scramble), padding.OAEP(
            padding.MGF1(hashes.SHA1()), hashes.SHA1(), None)))

    def read_columns(self, count: int) -> Reply:
        reply = Reply([parse_column(self.read_packet()) for _ in range(count)])
        _, reply.warning_count, reply.status = struct.unpack("<BHH", self.read_packet())
        return reply

    def read_rows(self, reply: Reply, binary: bool, payload: bytes) -> Reply:
        while payload[0] != 0xFF and not is_eof(payload):
            reply.rows.append(parse_row(payload, reply.columns, binary))
            payload = self.read_packet()
        if is_eof(payload):
            _, reply.warning_count, reply.status = struct.unpack("<BHH", payload)
        else:
            reply.error, reply.status, reply.warning_count = parse_error(payload), 0, 0
        return reply

    def parse_reply(self, payload: bytes, binary: bool = False) -> Reply:
        if payload[0] == 0xFF or is_eof(payload):
            return self.read_rows(Reply(), binary, payload)
        reader = Reader(payload)
        if count := reader.length():
            reply = self.read_columns(count)
            if reply.status & CURSOR_EXISTS:
                return reply
            return self.read_rows(reply, binary, self.read_packet())
        reader.length()  # affected rows
        reader.length()  # last insert id
        return Reply(status=reader.integer(2), warning_count=reader.integer(2))

    def read_reply(self, binary: bool = False, check: bool = True) -> Reply:
        """The next reply; while its status has MORE_RESULTS, another follows."""
        return checked(self.parse_reply(self.read_packet(in_sequence=False), binary), check)

    def read_prepared(self) -> Statement:
        payload = self.read_packet(in_sequence=False)
        if payload[0] != 0:
            raise ServerError(Reply(error=parse_error(payload)))
        number, column_count, parameter_count = struct.unpack("<xIHH3x", payload)
        if parameter_count:
            self.read_columns(parameter_count)
        return Statement(number, parameter_count,
                         self.read_columns(column_count).columns if column_count else [])

    def run(self, code: int, arguments: str | bytes = b"", check: bool = True) -> Reply:
        self.send(command(code, arguments))
        return self.read_reply(check=check)

    def query(self, sql: str | bytes, check: bool = True) -> Reply:
        return self.run(Command.QUERY, sql, check)

    def warnings(self) -> list[tuple[str, int, str]]:
        return [(level.decode(), int(number), message.decode(errors="backslashreplace"))
                for level, number, message in self.query("SHOW WARNINGS").rows]

    def field_list(self, table: str, wildcard: str = "") -> list[Column]:
        self.send(command(Command.FIELD_LIST, f"{table}\0{wildcard}"))
        columns = []
        while (payload := self.read_packet())[0] != 0xFF and not is_eof(payload):
            columns.append(parse_column(payload))
        checked(self.parse_reply(payload))
        return columns

    def prepare(self, sql: str | bytes) -> Statement:
        self.send(command(Command.STMT_PREPARE, sql))
        return self.read_prepared()

    def execute(self, statement: Statement | int, values: Sequence[Any] = (), cursor: bool = False,
                check: bool = True) -> Reply:
        """Values are None, int, float, str, bytes, Typed or LONG_DATA."""
        self.send(execute_command(statement, values, cursor))
        return self.read_reply(binary=True, check=check)

    def fetch(self, statement: Statement | int, columns: list[Column], count: int,
              check: bool = True) -> Reply:
        """`columns` are those of the reply that opened the cursor."""
        self.send(statement_command(Command.STMT_FETCH, statement, struct.pack("<I", count)))
        return checked(self.read_rows(Reply(columns), True, self.read_packet()), check)

    def send_long_data(self, statement: Statement | int, index: int, data: bytes) -> None:
        self.send(statement_command(Command.STMT_SEND_LONG_DATA, statement,
                                    struct.pack("<H", index) + data))

    def reset_statement(self, statement: Statement | int) -> Reply:
        self.send(statement_command(Command.STMT_RESET, statement))
        return self.read_reply()

    def close_statement(self, statement: Statement | int) -> None:
        self.send(statement_command(Command.STMT_CLOSE, statement))

    def query_prepared(self, sql: str | bytes, values: Sequence[Any] = (),
                       check: bool = True) -> Reply:
        """Prepares, executes and closes."""
        try:
            statement = self.prepare(sql)
        except ServerError as error:
            return checked(error.reply, check)
        reply = self.execute(statement, values, check=False)
        self.close_statement(statement)
        return checked(reply, check)


def raw_connect(target: Any, database: str | None = None, user: str | None = None,
                password: str = SECRET, collation: int = 45, multi_statements: bool = False,
                tls: ssl.SSLContext | None = None) -> RawClient:
    """Logs in to a Gateway, by default as "agent", or to a Server with its own account."""
    client = RawClient((target.host, target.port))
    client.collation = collation
    try:
        if tls:
            client.start_tls(tls)
        client.log_in(user or str(getattr(target, "user", "agent")), password, database,
                      capabilities=CAPABILITIES | multi_statements * CLIENT.MULTI_STATEMENTS)
    except BaseException:
        client.close()
        raise
    return client
