/* check.c: `readgate check`, and its trial of a whole configuration. */
#include "proxy/cli/check.h"

#include "common/error.h"
#include "proxy/access/policies.h"
#include "proxy/base/log.h"
#include "proxy/cli/cli.h"
#include "proxy/driver/mysql_login.h"

struct trial {
    struct edition *edition;
    struct buffer out;
    bool wrong;
    int failure; /* the exit code of what kept us from a database */
};

static void report_findings(struct trial *trial, const struct policies *policies)
{
    for (size_t i = 0; i < policies->finding_count; i++) {
        const struct finding *finding = &policies->findings[i];
        bool is_note = finding->kind == RG_FINDING_NOTE;
        struct rg_error located;

        settings_error(trial->edition->settings, finding->origin, &located, "%s%s",
                       is_note ? "note: " : "", finding->message);
        trial->wrong |= !is_note;
        if (is_note) {
            append_printable(&trial->out, text_of(located.message));
            buffer_append_byte(&trial->out, '\n');
        } else {
            cli_fail(&located);
        }
    }
}

static int report_failure(const struct datasource_settings *datasource, const char *prefix,
                          const struct rg_error *cause)
{
    struct rg_error error;

    error_set(&error, cause->code, "%sdatasource '%s': %s", prefix, datasource->id, cause->message);
    error_set_hint(&error, "%s", cause->hint);
    return cli_fail(&error);
}

/* One that is down is no mistake in the file, but a misspelt one should not wait for a failover. */
static void try_other_hosts(const struct datasource_settings *datasource, size_t answered)
{
    for (size_t i = 0; i < datasource->host_count; i++) {
        struct rg_error error;
        if (i == answered)
            continue;

        MYSQL *mysql = upstream_login(datasource, &datasource->hosts[i], &error);
        if (mysql == NULL)
            report_failure(datasource, "warning: ", &error);
        mysql_close(mysql);
    }
}

static struct catalog *read_catalog(struct trial *trial,
                                    const struct datasource_settings *datasource)
{
    struct scope scope = { 0 };
    struct catalog_request request = { .datasource = datasource, .scope = &scope };
    struct catalog *catalog = NULL;
    struct rg_error error;

    if (scope_add_datasource(&scope, trial->edition->settings, datasource))
        catalog = catalog_read(&request, &error);
    else
        error_out_of_memory(&error);
    scope_free(&scope);
    if (catalog == NULL) {
        trial->failure = report_failure(datasource, "", &error);
        return NULL;
    }
    if (catalog->write_privilege != NULL)
        cli_note("warning: datasource '%s': " WRITE_PRIVILEGE_WARNING, datasource->id,
                 datasource->user, catalog->write_privilege);
    try_other_hosts(datasource, catalog->host);
    return catalog;
}

static void try_datasource(struct trial *trial, const struct datasource_settings *datasource)
{
    struct catalog *catalog = read_catalog(trial, datasource);
    struct policies *policies = policies_new(trial->edition, datasource, catalog);
    struct rg_error error;

    if (policies != NULL) {
        report_findings(trial, policies);
    } else {
        error_out_of_memory(&error);
        trial->failure = cli_fail(&error);
    }
    policies_unref(policies);
    catalog_unref(catalog);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static int check_file(const char *path)
{
    struct rg_error error;
    struct settings *settings = settings_load(path, &error);
    struct trial trial = { .edition =
                               settings != NULL ? edition_new(settings, NULL, &error) : NULL };

    if (trial.edition == NULL)
        return cli_fail(&error);
    for (size_t i = 0; i < settings->datasource_count; i++)
        try_datasource(&trial, &settings->datasources[i]);
    if (!trial.wrong && trial.failure == EXIT_OK) {
        append_printable(&trial.out, text_of(path));
        buffer_printf(&trial.out, " is valid: %zu datasource%s, %zu role%s, %zu agent%s\n",
                      settings->datasource_count, plural(settings->datasource_count),
                      settings->role_count, plural(settings->role_count), settings->agent_count,
                      plural(settings->agent_count));
    }
    edition_unref(trial.edition);

    int printed = cli_print(&trial.out);
    if (trial.wrong)
        return EXIT_USAGE;
    return trial.failure != EXIT_OK ? trial.failure : printed;
}

int command_check(int argc, char **argv)
{
    struct check_request request = { 0 };
    const struct cli_option options[] = {
        CONFIG_OPTION(&request.path, true),
        AGENT_OPTION(&request.agent),
        { .name = "datasource",
          .letter = 'd',
          .argument = "ID",
          .help = "for SQL, by default that of the first role",
          .text = &request.datasource },
        { .name = "schema",
          .argument = "NAME",
          .help = "the current schema for SQL",
          .text = &request.schema },
    };
    const struct cli_syntax syntax = {
        .command = "check",
        .synopsis = "-c FILE [--agent NAME [SQL]]",
        .description =
            "Tries the configuration against its databases, and names each mistake.\n"
            "With --agent, shows what that agent can see. With SQL too ('-' reads standard\n"
            "input), shows the verdict and the SQL that would run. It runs no statement.",
        .options = options,
        .option_count = COUNT_OF(options),
        .operands = &request.sql,
        .max_operands = 1,
    };
    int exit_code = EXIT_OK;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;
    if (request.agent != NULL)
        return check_as_agent(&request);
    if (request.sql != NULL || request.datasource != NULL || request.schema != NULL)
        return cli_usage_error(&syntax, "SQL, --datasource and --schema need --agent NAME");
    return check_file(request.path);
}
