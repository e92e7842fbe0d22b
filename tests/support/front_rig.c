#include "tests/support/front_rig.h"

#include <ftw.h>
#include <openssl/sha.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proxy/gateway/gateway.h"
#include "proxy/net/throttle.h"

#define SECRET "a-long-secret-for-tests-only"

static const char tables[] =
    "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, data BLOB, weight REAL);"
    "INSERT INTO t VALUES (1, 'zoë', x'00ff', 1.5), (2, NULL, NULL, NULL), (3, '', x'', 0)";
static const char configuration[] =
    "max_request_bytes = 1024; audit = { max_size_mb = 64; };"
    "datasources = ({ id = \"db\"; sqlite = \"data.db\"; });"
    "roles = ({ name = \"reader\"; datasource = \"db\"; tables = ({ schema = \"main\";"
    "  table = \"t\"; columns = [\"id\", \"name\", \"data\", \"weight\"]; }); });"
    "agents = ({ name = \"agent\"; password_env = \"RIG_SECRET\"; roles = [\"reader\"];"
    "  limits = { max_rows = 2; max_cell_bytes = 100; timeout_ms = 200; }; });";

static struct {
    char folder[sizeof "/tmp/readgate-rig-XXXXXX"];
    struct gateway *gateway;
    struct shard shard;
} rig = { .folder = "/tmp/readgate-rig-XXXXXX" };

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "front_rig: %s\n", what);
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void close_rig(void)
{
    shard_free_memory(&rig.shard);
    registry_free(rig.shard.registry);
    gateway_close(rig.gateway);
    nftw(rig.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void open_rig(void)
{
    struct arena paths = { 0 };
    struct rg_error error;
    sqlite3 *database;

    require(mkdtemp(rig.folder) != NULL && setenv("RIG_SECRET", SECRET, 1) == 0, "no folder");
    require(sqlite3_open(arena_printf(&paths, "%s/data.db", rig.folder), &database) == SQLITE_OK &&
                sqlite3_exec(database, tables, NULL, NULL, NULL) == SQLITE_OK,
            "no database");
    sqlite3_close(database);

    const char *path = arena_printf(&paths, "%s/readgate.conf", rig.folder);
    FILE *file = fopen(path, "w");
    require(file != NULL && fputs(configuration, file) >= 0 && fclose(file) == 0, "no settings");
    struct settings *settings = settings_load(path, &error);
    require(settings != NULL, error.message);
    arena_free(&paths);

    rig.gateway = gateway_open(settings, 1, &error);
    require(rig.gateway != NULL, error.message);
    rig.shard.worker = gateway_worker(rig.gateway, 0);
    rig.shard.registry = registry_new();
    require(atexit(close_rig) == 0, "no exit handler");
}

static bool receive(struct visit *visit)
{
    char bytes[RECEIVE_BYTES];
    ssize_t count = recv(visit->fd, bytes, sizeof bytes, 0);

    if (count > 0)
        buffer_append(&visit->received, bytes, (size_t)count);
    return count > 0;
}

static void settle(struct visit *visit)
{
    struct worker *worker = visit->shard->worker;

    event_base_loop(worker->loop->base, EVLOOP_NONBLOCK);
    for (bool heard; (heard = receive(visit)) || worker_has_calls(worker);)
        event_base_loop(worker->loop->base, heard ? EVLOOP_NONBLOCK : EVLOOP_ONCE);
}

void visit_begin(struct visit *visit, bool requires_tls)
{
    int pair[2];

    if (rig.gateway == NULL)
        open_rig();
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0, "no sockets");
    *visit = (struct visit){ .fd = pair[0], .shard = &rig.shard };
    client_start(
        client_new(&rig.shard, pair[1], &(struct sockaddr){ .sa_family = AF_UNIX }, requires_tls));
    settle(visit);
}

void visit_send(struct visit *visit, struct rg_text bytes, size_t step)
{
    for (size_t at = 0; at < bytes.len && visit_client(visit) != NULL; at += step) {
        send(visit->fd, bytes.data + at, step < bytes.len - at ? step : bytes.len - at,
             MSG_NOSIGNAL);
        settle(visit);
    }
}

static void write_proof(struct buffer *out, const char *scramble)
{
    unsigned char hashed[SHA_DIGEST_LENGTH];
    unsigned char salt[SCRAMBLE_SIZE + SHA_DIGEST_LENGTH];
    unsigned char mask[SHA_DIGEST_LENGTH];

    SHA1((const unsigned char *)SECRET, sizeof SECRET - 1, hashed);
    memcpy(salt, scramble, SCRAMBLE_SIZE);
    SHA1(hashed, sizeof hashed, salt + SCRAMBLE_SIZE);
    SHA1(salt, sizeof salt, mask);
    write_length(out, sizeof mask);
    for (size_t i = 0; i < sizeof mask; i++)
        buffer_append_byte(out, hashed[i] ^ mask[i]);
}

/* Wrong passwords in earlier visits would delay the verdict on the right one. */
static void forgive_failed_logins(void)
{
    struct services *services = (struct services *)rig.shard.worker->services;

    throttle_free(services->throttle);
    services->throttle = throttle_new();
    require(services->throttle != NULL, "no throttle");
}

void visit_log_in(struct visit *visit, uint8_t collation)
{
    static const char filler[23];
    struct buffer login = { 0 };
    size_t begun = packet_begin(&login);
    uint8_t sequence = 1;

    forgive_failed_logins();
    write_uint(&login, CLIENT_PROTOCOL_41 | CLIENT_SECURE_CONNECTION, 8);
    write_uint(&login, collation, 1);
    buffer_append(&login, filler, sizeof filler);
    buffer_append(&login, "agent", sizeof "agent");
    write_proof(&login, visit_client(visit)->login.scramble);
    packet_end(&login, begun, &sequence);
    visit_send(visit, buffer_text(&login), login.len);
    buffer_free(&login);
}

const struct client *visit_client(const struct visit *visit)
{
    return LIST_FIRST(&visit->shard->clients);
}

void visit_end(struct visit *visit)
{
    struct packet packet;

    shutdown(visit->fd, SHUT_WR);
    while (visit_client(visit) != NULL)
        settle(visit);
    for (size_t at = 0; at < visit->received.len; at += packet.size)
        require(packet_read(visit->received.data + at, visit->received.len - at, &packet),
                "a broken packet");
    const struct agent_load *load = slots_at(&rig.shard.loads, 0, sizeof *load);
    require(load->statement_bytes == 0 && load->buffered_bytes == 0, "bytes are held");
    require(registry_count(rig.shard.registry) == 0, "a client is left");
    close(visit->fd);
    buffer_free(&visit->received);
}
