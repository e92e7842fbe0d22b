/* check_agent.c: `readgate check --agent`: what an agent can see, and a statement's verdict. */
#include <inttypes.h>

#include "common/error.h"
#include "common/mask_names.h"
#include "proxy/access/keeper.h"
#include "proxy/base/log.h"
#include "proxy/cli/check.h"
#include "proxy/cli/cli.h"
#include "proxy/session/session.h"

static void append_name(struct buffer *out, const char *before, const char *name)
{
    buffer_append_string(out, before);
    append_printable(out, text_of(name));
}

/* On one line, without the file's indentation. */
static void append_sql(struct buffer *out, const char *before, const char *sql)
{
    buffer_append_string(out, before);
    while (*sql != '\0') {
        struct rg_text line = { sql, strcspn(sql, "\n") };
        append_printable(out, line);
        sql += line.len + strspn(sql + line.len, "\n\t ");
        if (*sql != '\0')
            buffer_append_byte(out, ' ');
    }
}

static void describe_agent(struct buffer *out, const struct agent_settings *agent)
{
    const struct limits *limits = &agent->limits;

    append_name(out, "agent ", agent->identity.agent);
    buffer_printf(out,
                  "\n  limits: %" PRIu64 " rows, %" PRIu64 " bytes a cell, %" PRIu64
                  " bytes a result, %" PRIu64 " ms, %" PRIu64 " calls at once\n",
                  limits->max_rows, limits->max_cell_bytes, limits->max_result_bytes,
                  limits->timeout_ms, limits->max_concurrent);
    for (size_t i = 0; i < agent->identity.attribute_count; i++) {
        const struct rg_attribute *attribute = &agent->identity.attributes[i];
        append_name(out, "  :", attribute->name);
        if (attribute->text != NULL)
            append_name(out, " is ", attribute->text);
        else
            buffer_printf(out, " is %" PRId64, attribute->number);
        buffer_append_byte(out, '\n');
    }
}

static bool names_table(const struct rg_catalog *catalog, const struct rg_table *table,
                        const char *schema, const char *name)
{
    int (*compare)(const char *, const char *) =
        catalog->lower_case_table_names != 0 ? strcasecmp : strcmp;

    return compare(table->name, name) == 0 && compare(table->schema, schema) == 0;
}

static void describe_guard(struct buffer *out, const struct access_role *role,
                           const struct rg_table *table)
{
    const struct rg_role *rules = &role->settings->role;

    for (size_t i = 0; i < rules->table_count; i++) {
        const struct rg_table_rule *rule = &rules->tables[i];
        if (rule->filter != NULL && names_table(role->visible, table, rule->schema, rule->table))
            append_sql(out, ", only rows where ", rule->filter);
    }
    for (size_t i = 0; i < rules->view_count; i++) {
        const struct rg_view_rule *rule = &rules->views[i];
        if (names_table(role->visible, table, rule->schema, rule->view))
            append_sql(out, ", a view of ", rule->sql);
    }
}

static void describe_role(struct buffer *out, const struct access_role *role)
{
    const struct rg_role *rules = &role->settings->role;

    append_name(out, "\ndatasource ", role->datasource->settings->id);
    append_name(out, ", role ", rules->name);
    buffer_append_string(out, rules->profile == RG_PROFILE_STRICT ? ", strict\n" : "\n");
    for (size_t i = 0; i < role->visible->table_count; i++) {
        const struct rg_table *table = &role->visible->tables[i];
        append_name(out, "  ", table->schema);
        append_name(out, ".", table->name);
        describe_guard(out, role, table);
        for (size_t index = 0; index < table->column_count; index++) {
            const struct rg_column *column = &table->columns[index];
            append_name(out, "\n    ", column->name);
            append_name(out, column->column_type[0] != '\0' ? " " : "", column->column_type);
            if (column->mask != RG_MASK_NONE)
                buffer_printf(out, ", masked (%s)", mask_names[column->mask]);
        }
        buffer_append_byte(out, '\n');
    }
}

static void describe_verdict(struct buffer *out, const struct rg_statement *statement)
{
    if (statement->kind != RG_KIND_QUERY && statement->kind != RG_KIND_EXPLAIN) {
        buffer_append_string(out, "-- allowed; the gateway answers it without the database\n");
        return;
    }
    buffer_append_string(out, "-- allowed");
    for (size_t i = 0; i < statement->read_count; i++) {
        const struct rg_read *read = &statement->reads[i];
        append_name(out, "\n-- reads ", read->table->schema);
        append_name(out, ".", read->table->name);
        for (size_t column = 0; column < read->column_count; column++)
            append_name(out, column > 0 ? ", " : ": ", read->columns[column]);
    }
    buffer_append_byte(out, '\n');
    append_printable(out, statement->shown_sql);
    buffer_append_byte(out, '\n');
}

static bool judge_in_session(const struct grant *grant, struct session *session, struct rg_text sql,
                             struct buffer *out, struct rg_error *error)
{
    const struct rg_plugin *plugin = grant->access->plugin;
    struct rg_workspace *workspace = plugin->workspace_new();
    struct arena arena = { 0 };
    struct session_reply reply;
    struct session_view view;

    if (workspace == NULL)
        return error_out_of_memory(error);
    session_view_init(&view, session, grant);

    struct rg_request request = {
        .sql = sql,
        .identity = &grant->agent->settings->identity,
        .schema = session->schema,
        .session = &view.plugin,
        .modes = session->modes,
        .max_rows = grant->agent->settings->limits.max_rows,
        .select_limit = session->select_limit,
        .allow_parameters = true,
    };
    const struct rg_statement *statement =
        plugin->check(grant->role->policy, &request, workspace, error);
    /* It is the session that refuses a setting, or a schema that is not there. */
    bool allowed =
        statement != NULL && session_apply(session, grant, statement, &arena, &reply, error);
    if (allowed)
        describe_verdict(out, statement);
    arena_free(&arena);
    plugin->workspace_free(workspace);
    return allowed;
}

static bool judge(const struct check_request *request, const struct grant *grant,
                  struct buffer *out, struct rg_error *error)
{
    static const struct session_origin origin = { .front = "cli", .client = "" };
    struct session *session = session_new(grant, &origin, error);
    struct buffer sql = { 0 };
    bool allowed =
        session != NULL && cli_read_sql(request->sql, &sql, error) &&
        (request->schema == NULL || session_use(session, grant, text_of(request->schema), error)) &&
        judge_in_session(grant, session, buffer_text(&sql), out, error);

    if (!allowed)
        cli_name_line(error, buffer_text(&sql));
    buffer_free(&sql);
    session_free(session);
    return allowed;
}

static bool answer(const struct check_request *request, const struct access *access,
                   struct buffer *out, struct rg_error *error)
{
    const struct access_agent *agent = &access->agents[0];
    struct grant grant = { access, agent, access_find_role(agent, text_of(request->datasource)) };

    if (grant.role == NULL)
        return error_set(error, RG_BAD_CONFIGURATION, "agent '%s' has no role on datasource '%s'",
                         request->agent, request->datasource);
    if (request->sql == NULL)
        describe_agent(out, agent->settings);
    for (size_t i = 0; i < agent->role_count; i++) {
        const struct access_role *role = agent->roles[i];
        if (role != grant.role && (request->sql != NULL || request->datasource != NULL))
            continue;
        if (!role->datasource->ready)
            return error_set(error, RG_UNAVAILABLE, "%s", role->datasource->unavailable.message);
        if (request->sql == NULL)
            describe_role(out, role);
    }
    return request->sql == NULL || judge(request, &grant, out, error);
}

static void ignore_change(void *context)
{
    (void)context;
}

struct catalog_wait {
    struct loop_task done;
    struct loop *loop;
};

static void end_wait(struct loop_task *task)
{
    event_base_loopbreak(CONTAINER_OF(task, struct catalog_wait, done)->loop->base);
}

/* A keeper starts without a database that is slow to answer. */
static const struct access *await_catalogs(struct keeper *keeper, struct loop *loop)
{
    const struct access *first = keeper_current(keeper);
    struct catalog_wait wait = { .done.run = end_wait, .loop = loop };

    for (size_t i = 0; i < first->datasource_count; i++) {
        if (first->datasources[i].ready)
            continue;
        keeper_refresh(keeper, first->datasources[i].settings->id, loop, &wait.done);
        event_base_dispatch(loop->base);
    }
    access_unref(first);
    return keeper_current(keeper);
}

static int check_on_loop(const struct check_request *request, struct loop *loop)
{
    const struct keeper_host host = { .changed = ignore_change };
    struct rg_error error;
    struct settings *settings = settings_load_agent(request->path, request->agent, &error);
    struct keeper *keeper = settings != NULL ? keeper_new(settings, &host, &error) : NULL;
    struct buffer out = { 0 };

    if (keeper == NULL)
        return cli_fail(&error);

    const struct access *access = await_catalogs(keeper, loop);
    int exit_code = answer(request, access, &out, &error) ? cli_print(&out) : cli_fail(&error);
    buffer_free(&out);
    access_unref(access);
    keeper_free(keeper);
    return exit_code;
}

int check_as_agent(const struct check_request *request)
{
    struct loop *loop = loop_new(0);

    if (loop == NULL) {
        cli_note("cannot make an event loop");
        return EXIT_FAILED;
    }

    int exit_code = check_on_loop(request, loop);
    loop_free(loop);
    return exit_code;
}
