#include "proxy/starter/starter.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/mask_names.h"
#include "proxy/base/log.h"
#include "proxy/settings/secret.h"
#include "proxy/settings/url.h"
#include "proxy/starter/sensitive.h"

enum {
    LINE_WIDTH = 100
};

struct database {
    struct datasource_settings datasource;
    const char *schema; /* NULL for all */
    struct catalog *catalog;
    struct scope scope;
    char sqlite[PATH_MAX];
};

static bool read_url(struct database *database, struct rg_error *error)
{
    struct datasource_settings *datasource = &database->datasource;
    const char *url = getenv(URL_VARIABLE);

    if (url == NULL || url[0] == '\0') {
        error_set(error, RG_BAD_CONFIGURATION, URL_VARIABLE " is not set");
        error_set_hint(error, "set it to mysql://USER:PASSWORD@HOST:PORT/SCHEMA or sqlite:FILE");
        return false;
    }

    const char *problem = url_parse(url, datasource, &database->schema, &database->scope.arena);
    if (problem != NULL)
        return error_set(error, RG_BAD_CONFIGURATION, URL_VARIABLE " is wrong: %s", problem);
    datasource->connect_timeout_ms = DEFAULT_CONNECT_TIMEOUT_MS;
    if (datasource->sqlite == NULL)
        return true;
    if (realpath(datasource->sqlite, database->sqlite) == NULL)
        return error_set(error, RG_UNAVAILABLE, "cannot open %s: %s", datasource->sqlite,
                         strerrordesc_np(errno));
    datasource->sqlite = database->sqlite;
    return true;
}

static bool is_wanted(const struct database *database, const char *schema)
{
    if (database->schema == NULL)
        return true;
    if (database->catalog->contents.lower_case_table_names != 0)
        return text_equal_ignoring_case(text_of(schema), text_of(database->schema));
    return strcmp(schema, database->schema) == 0;
}

static bool read_database(struct database *database, struct rg_error *error)
{
    struct catalog_request request = { .datasource = &database->datasource,
                                       .scope = &database->scope };

    database->scope.all_tables = true;
    database->scope.all_schemas = database->schema == NULL;
    if (!scope_add_words(&database->scope, database->schema))
        return error_out_of_memory(error);
    database->catalog = catalog_read(&request, error);
    if (database->catalog == NULL)
        return false;

    const struct rg_catalog *contents = &database->catalog->contents;
    bool found = database->schema == NULL;
    for (size_t i = 0; i < contents->schema_count; i++)
        found |= is_wanted(database, contents->schemas[i].name);
    return found || error_set(error, RG_BAD_CONFIGURATION,
                              "%s has no schema '%s' that '%s' can read, or it is a system schema",
                              database->datasource.hosts[0].text, database->schema,
                              database->datasource.user);
}

static void append_string(struct buffer *out, const char *string)
{
    buffer_append_byte(out, '"');
    for (const char *at = string; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            buffer_printf(out, "\\%c", *at);
        else if ((unsigned char)*at < ' ' || *at == '\x7f')
            buffer_printf(out, "\\x%02x", (unsigned)*at);
        else
            buffer_append_byte(out, *at);
    }
    buffer_append_byte(out, '"');
}

static void write_top(struct buffer *out, const char *audit_path)
{
    buffer_append_string(
        out, "# Written by `readgate init`. It judged the columns only by their names, so read it\n"
             "# through. `readgate check -c FILE --agent " STARTER_AGENT
             "` shows what the agent can see.\n\n"
             "listen = \"127.0.0.1:4406\";      # the MySQL protocol\n"
             "# http = \"127.0.0.1:4480\";      # /mcp, /metrics, /healthz and /readyz\n\n"
             "# Every call is recorded here. Relative paths start at this file's folder.\n"
             "audit = { path = ");
    append_string(out, audit_path != NULL ? audit_path : "audit.db");
    buffer_append_string(out, "; };\n\n");
}

static void write_datasource(struct buffer *out, const struct datasource_settings *datasource)
{
    buffer_append_string(out, "datasources = (\n");
    if (datasource->sqlite != NULL) {
        buffer_append_string(out, "  { id = \"db\"; sqlite = ");
        append_string(out, datasource->sqlite);
    } else {
        buffer_append_string(out, "  # Instead of url_env, and with any number of replicas:\n"
                                  "  #   hosts = [");
        append_string(out, datasource->hosts[0].text);
        buffer_append_string(out, "]; user = ");
        append_string(out, datasource->user);
        buffer_append_string(out, "; password_env = \"DB_PASSWORD\";\n"
                                  "  { id = \"db\"; url_env = \"" URL_VARIABLE "\"");
    }
    buffer_append_string(out, "; }\n);\n\n");
}

static void note_column(struct starter *starter, const struct rg_table *table,
                        const struct rg_column *column, struct treatment treatment)
{
    struct buffer *notes = &starter->notes;

    buffer_append_string(notes, treatment.hidden ? "left out " : "masked ");
    append_printable(notes, text_of(table->schema));
    buffer_append_byte(notes, '.');
    append_printable(notes, text_of(table->name));
    buffer_append_byte(notes, '.');
    append_printable(notes, text_of(column->name));
    if (treatment.hidden)
        buffer_append_string(notes, ", which looks like a secret\n");
    else
        buffer_printf(notes, " (%s), which looks personal\n", mask_names[treatment.mask]);
}

/* The parts of a table's entry, which are gathered side by side. */
struct entry {
    struct buffer comments;
    struct buffer columns;
    struct buffer masks;
    size_t line_start; /* in `columns` */
};

static void add_column(struct entry *entry, const struct rg_column *column, enum rg_mask mask)
{
    static const char indent[] = "                   ";
    struct buffer *columns = &entry->columns;
    size_t width = sizeof indent + columns->len - entry->line_start + strlen(column->name) +
                   strlen(", \"\"]; },");

    if (columns->len > 0 && width > LINE_WIDTH) {
        buffer_printf(columns, ",\n%s", indent);
        entry->line_start = columns->len;
    } else if (columns->len > 0) {
        buffer_append_string(columns, ", ");
    }
    append_string(columns, column->name);
    if (mask == RG_MASK_NONE)
        return;
    buffer_append_string(&entry->masks, entry->masks.len > 0 ? ",\n                  " : "");
    buffer_append_string(&entry->masks, "{ column = ");
    append_string(&entry->masks, column->name);
    buffer_printf(&entry->masks, "; kind = \"%s\"; }", mask_names[mask]);
}

static void gather_entry(struct starter *starter, const struct rg_table *table, struct entry *entry)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct rg_column *column = &table->columns[i];
        struct treatment treatment = suggest_treatment(table, column);

        if (treatment.hidden || treatment.mask != RG_MASK_NONE)
            note_column(starter, table, column, treatment);
        if (treatment.hidden) {
            buffer_append_string(&entry->comments, entry->comments.len > 0 ? ", " : "");
            append_printable(&entry->comments, text_of(column->name));
        } else if (column->name[0] != '\0') {
            add_column(entry, column, treatment.mask);
        }
    }
}

static void write_table(struct starter *starter, const struct rg_table *table)
{
    struct buffer *out = &starter->configuration;
    struct entry entry = { 0 };

    gather_entry(starter, table, &entry);
    if (entry.columns.len > 0 && table->name[0] != '\0') {
        buffer_append_string(out, starter->table_count++ > 0 ? ",\n" : "\n");
        if (entry.comments.len > 0)
            buffer_printf(out, "      # Left out for looking secret: %.*s\n",
                          TEXT_ARGS(buffer_text(&entry.comments)));
        buffer_append_string(out, "      { schema = ");
        append_string(out, table->schema);
        buffer_append_string(out, "; table = ");
        append_string(out, table->name);
        buffer_printf(out, ";\n        columns = [%.*s];", TEXT_ARGS(buffer_text(&entry.columns)));
        if (entry.masks.len > 0)
            buffer_printf(out, "\n        masks = ( %.*s );", TEXT_ARGS(buffer_text(&entry.masks)));
        buffer_append_string(out, " }");
    }
    out->failed |= entry.comments.failed || entry.columns.failed || entry.masks.failed;
    buffer_free(&entry.comments);
    buffer_free(&entry.columns);
    buffer_free(&entry.masks);
}

static void write_role(struct starter *starter, const struct database *database)
{
    const struct rg_catalog *contents = &database->catalog->contents;

    buffer_append_string(
        &starter->configuration,
        "# What a role does not list does not exist for its agents, and that includes columns\n"
        "# that are added later. To hide rows, give a table a filter = \"tenant = :tenant\";\n"
        "# A masked column can be selected, but not searched, sorted or joined on.\n"
        "roles = (\n"
        "  { name = \"reader\"; datasource = \"db\";\n"
        "    tables = (");
    for (size_t i = 0; i < contents->table_count; i++) {
        if (is_wanted(database, contents->tables[i].schema))
            write_table(starter, &contents->tables[i]);
    }
    buffer_append_string(&starter->configuration, "\n    ); }\n);\n\n");
}

static void write_agent(struct buffer *out, struct rg_text secret)
{
    struct verifier verifier = verifier_of_secret(secret);

    buffer_append_string(out,
                         "# `readgate secret` makes another secret and its password_hash line.\n"
                         "agents = (\n"
                         "  { name = \"" STARTER_AGENT "\"; roles = [\"reader\"];\n"
                         "    password_hash = \"");
    verifier_format(&verifier, out);
    buffer_append_string(out, "\";\n"
                              "    # attributes = { tenant = \"acme\"; };\n"
                              "    # hourly_budget = { calls = 5000; rows = 200000; };\n"
                              "    limits = { max_rows = 100; timeout_ms = 5000; }; }\n"
                              ");\n");
}

static bool write_all(struct starter *starter, const struct database *database,
                      const char *audit_path, struct rg_error *error)
{
    if (!secret_generate(&starter->secret))
        return error_set(error, RG_OUT_OF_MEMORY, "cannot make a random secret");
    write_top(&starter->configuration, audit_path);
    write_datasource(&starter->configuration, &database->datasource);
    write_role(starter, database);
    write_agent(&starter->configuration, buffer_text(&starter->secret));
    if (database->catalog->write_privilege != NULL)
        buffer_printf(&starter->notes, "warning: " WRITE_PRIVILEGE_WARNING "\n",
                      database->datasource.user, database->catalog->write_privilege);
    return (!starter->configuration.failed && !starter->notes.failed) || error_out_of_memory(error);
}

bool starter_write(struct starter *starter, const char *audit_path, struct rg_error *error)
{
    struct database database = { 0 };
    bool written = read_url(&database, error) && read_database(&database, error) &&
                   write_all(starter, &database, audit_path, error);

    starter->catalog = database.catalog;
    scope_free(&database.scope);
    return written;
}

void starter_free(struct starter *starter)
{
    buffer_free(&starter->configuration);
    buffer_free(&starter->secret);
    buffer_free(&starter->notes);
    catalog_unref(starter->catalog);
}
