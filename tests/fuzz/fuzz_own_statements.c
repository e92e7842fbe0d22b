/* The statements that the gateway answers without a database: those of the session, and metadata.
 * The first byte chooses the flavour, and the rest is a packet of statements. */
#include <stdio.h>
#include <stdlib.h>

#include "proxy/metadata/database.h"
#include "proxy/metadata/functions.h"
#include "proxy/metadata/listing.h"
#include "proxy/session/session.h"
#include "tests/support/fuzz.h"

enum {
    MAX_STEPS = 20000,
    MAX_VALUE_BYTES = 10000,
};

extern const struct rg_plugin readgate_plugin;

struct world {
    struct rg_catalog catalog;
    struct rg_catalog listing;
    struct arena arena;
    struct datasource_settings datasource_settings;
    struct access_datasource datasource;
    struct access_role role;
    sqlite3 *db;
};

#define COLUMN(name_, type, value)                                                             \
    {                                                                                          \
        .name = (name_), .data_type = (type), .column_type = (type), .default_value = (value), \
        .extra = "", .comment = "it's"                                                         \
    }

static const struct rg_column columns[] = { COLUMN("id", "int", NULL),
                                            COLUMN("näme", "text", "'a''b'") };
static const struct rg_index_part id_part = { .column = "id" };
static const struct rg_index primary = {
    .name = "PRIMARY",
    .type = "BTREE",
    .parts = &id_part,
    .part_count = 1,
    .unique = true,
    .primary = true,
};
static const struct rg_table table = {
    .schema = "main",
    .name = "t",
    .comment = "",
    .columns = columns,
    .column_count = 2,
    .indexes = &primary,
    .index_count = 1,
};
static const struct rg_schema schema = { "main", "utf8mb4", "utf8mb4_bin" };
static const struct rg_collation collation = { "utf8mb4_bin", "utf8mb4", 46, true };
static const struct rg_name listed[] = { { "id", 0 }, { "näme", 0 } };
static const struct rg_table_rule rule = {
    .schema = "main",
    .table = "t",
    .columns = listed,
    .column_count = 2,
};
static const struct rg_role role = {
    .name = "reader",
    .tables = &rule,
    .table_count = 1,
    .explain = true,
};
static const struct agent_settings agent_settings = { .identity.agent = "agent",
                                                      .limits.timeout_ms = 1000 };
static const struct access_agent agent = { .settings = &agent_settings };
static const struct settings settings;
static const struct access access = { .generation = 1, .settings = &settings };

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "%s\n", what);
    abort();
}

static void report(void *context, enum rg_finding kind, rg_origin origin, const char *message)
{
    (void)context;
    (void)origin;
    require(kind == RG_FINDING_NOTE, message);
}

static int stop(void *context)
{
    (void)context;
    return 1;
}

static void open_world(struct world *world, enum rg_flavor flavor)
{
    static const unsigned versions[] = { 101119, 80402, 34001 };
    static locale_t letters;

    world->catalog = (struct rg_catalog){
        .flavor = flavor,
        .version = versions[flavor],
        .version_text = "1",
        .schemas = &schema,
        .schema_count = 1,
        .tables = &table,
        .table_count = 1,
        .collations = &collation,
        .collation_count = 1,
    };
    world->datasource_settings.id = "db";
    world->datasource_settings.sqlite = flavor == RG_SQLITE ? "file" : NULL;
    world->datasource = (struct access_datasource){ .settings = &world->datasource_settings,
                                                    .catalog = &world->catalog,
                                                    .ready = true };
    world->role.datasource = &world->datasource;
    world->role.policy =
        readgate_plugin.policy_new(&role, &world->catalog, &(struct rg_findings){ NULL, report });
    world->role.visible = readgate_plugin.policy_catalog(world->role.policy);
    if (letters == NULL)
        letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    require(listing_make(&world->listing, world->role.visible, &world->arena) &&
                sqlite3_open(":memory:", &world->db) == SQLITE_OK &&
                functions_register(world->db, &world->listing, letters) == SQLITE_OK &&
                database_write(world->db, &world->listing) == SQLITE_OK &&
                sqlite3_db_config(world->db, SQLITE_DBCONFIG_MAINDBNAME, "information_schema") ==
                    SQLITE_OK,
            "no database");
    sqlite3_limit(world->db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_progress_handler(world->db, MAX_STEPS, stop, NULL);
}

/* SQLite may refuse a shape that it lacks, but it must understand every word. */
static void run_metadata(sqlite3 *db, const struct rg_statement *statement)
{
    static const char *const faults[] = { "syntax error", "unrecognized token", "no such table",
                                          "no such function", "no such collation" };
    sqlite3_stmt *compiled = NULL;

    if (sqlite3_prepare_v2(db, statement->sql.data, (int)statement->sql.len, &compiled, NULL) !=
        SQLITE_OK) {
        for (size_t i = 0; i < COUNT_OF(faults); i++)
            require(strstr(sqlite3_errmsg(db), faults[i]) == NULL, sqlite3_errmsg(db));
        return;
    }
    require((size_t)sqlite3_column_count(compiled) == statement->output_count, "other columns");
    require((size_t)sqlite3_bind_parameter_count(compiled) == statement->parameter_count,
            "other parameters");
    while (sqlite3_step(compiled) == SQLITE_ROW)
        continue;
    sqlite3_finalize(compiled);
}

/* They go into a SET on a connection that others share. */
static void require_plain_settings(const struct session *session)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/+-:,";

    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = session->server_settings.values[i];

        if (value == NULL || strcmp(value, "NULL") == 0)
            continue;
        require(value[0] == '\'' ? strcmp(value + 1 + strspn(value + 1, plain), "'") == 0
                                 : value[strspn(value, "0123456789")] == '\0',
                value);
    }
}

static void run_packet(struct world *world, struct session *session, const struct grant *grant,
                       struct rg_text sql)
{
    struct rg_workspace *workspace = readgate_plugin.workspace_new();
    struct arena arena = { 0 };

    while (sql.len > 0) {
        struct session_view view;
        struct session_reply reply;
        struct rg_error error;

        session_view_init(&view, session, grant);
        struct rg_request request = {
            .sql = sql,
            .identity = &agent_settings.identity,
            .schema = session->schema,
            .session = &view.plugin,
            .modes = session->modes,
            .max_rows = RG_NO_LIMIT,
            .select_limit = session->select_limit,
            .allow_multiple = true,
            .allow_parameters = true,
        };
        const struct rg_statement *statement =
            readgate_plugin.check(world->role.policy, &request, workspace, &error);
        if (statement == NULL)
            break;
        if (session_apply(session, grant, statement, &arena, &reply, &error) &&
            statement->kind == RG_KIND_METADATA)
            run_metadata(world->db, statement);
        require_plain_settings(session);
        sql = statement->rest;
    }
    arena_free(&arena);
    readgate_plugin.workspace_free(workspace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct world worlds[RG_SQLITE + 1];
    static const struct session_origin origin = { .front = "mysql", .client = "" };
    struct rg_error error;

    if (size == 0)
        return 0;

    struct world *world = &worlds[data[0] % COUNT_OF(worlds)];
    if (world->db == NULL)
        open_world(world, (enum rg_flavor)(world - worlds));

    struct grant grant = { &access, &agent, &world->role };
    struct session *session = session_new(&grant, &origin, &error);
    require(session != NULL, "no session");
    run_packet(world, session, &grant, (struct rg_text){ (const char *)data + 1, size - 1 });
    session_free(session);
    return 0;
}
