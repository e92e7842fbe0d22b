/* Times the plugin's whole check, or libpg_query's parse, and prints the result as JSON.
 * Usage: bench_check readgate|pg_query TABLES STATEMENTS SECONDS
 * TABLES is as tests/support/sample.h has it. STATEMENTS has a schema and a statement, again and
 * again, each ended by a NUL. With 0 SECONDS it prints whether it takes each statement. */
#include <err.h>
#include <pg_query.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/sample.h"
#include "tests/support/whole_file.h"

struct statement {
    const char *schema;
    struct rg_text sql;
};

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool check(struct sample *sample, const struct statement *statement)
{
    sample->request.schema = statement->schema;
    return sample_check(sample, statement->sql) != NULL;
}

/* The library's cheapest call that runs its parser: it writes out no tree. */
static bool parse(struct sample *sample, const struct statement *statement)
{
    PgQuerySplitResult result = pg_query_split_with_parser(statement->sql.data);
    bool parsed = result.error == NULL;

    (void)sample;
    pg_query_free_split_result(result);
    return parsed;
}

static struct statement *read_statements(struct arena *arena, const char *path, size_t *count)
{
    size_t len;
    char *file = whole_file(path, &len);
    const char *text = arena_string(arena, (struct rg_text){ file, len });
    struct statement *statements = NULL;

    free(file);
    for (const char *at = text; at != NULL && at < text + len; ++*count) {
        statements = arena_extend(arena, statements, *count, sizeof *statements);
        if (statements == NULL)
            break;
        statements[*count] = (struct statement){ at, text_of(at + strlen(at) + 1) };
        at = statements[*count].sql.data + statements[*count].sql.len + 1;
    }
    if (arena->failed)
        errx(EXIT_FAILURE, "out of memory");
    return statements;
}

static double open_sample(struct sample *sample, const char *path)
{
    size_t len;
    char *file = whole_file(path, &len);
    const char *tables = arena_string(&sample->arena, (struct rg_text){ file, len });
    double start = cpu_seconds();

    free(file);
    if (tables == NULL || !sample_open(sample, tables))
        errx(EXIT_FAILURE, "no policy: %s", sample->finding);
    return cpu_seconds() - start;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(EXIT_FAILURE, "usage: bench_check readgate|pg_query|pg_raw TABLES STATEMENTS SECONDS");

    bool (*run)(struct sample *, const struct statement *) =
        strcmp(argv[1], "readgate") == 0 ? check : parse;
    struct sample sample = { .catalog = { .flavor = RG_MARIADB, .version = 101100 } };
    double compiling = open_sample(&sample, argv[2]);
    size_t count = 0;
    const struct statement *statements = read_statements(&sample.arena, argv[3], &count);
    double seconds = strtod(argv[4], NULL);
    double start = cpu_seconds();
    size_t runs = 0;

    for (size_t i = 0; i < count && seconds <= 0; i++)
        printf("%d", run(&sample, &statements[i]));
    for (; count > 0 && cpu_seconds() - start < seconds; runs += count) {
        for (size_t i = 0; i < count; i++)
            run(&sample, &statements[i]);
    }
    if (runs > 0)
        printf("{\"us\": %f, \"compile_ms\": %f, \"kb\": %zu}\n",
               (cpu_seconds() - start) * 1e6 / (double)runs, compiling * 1e3,
               readgate_plugin.workspace_size(sample.workspace) / 1024);
    sample_close(&sample);
    return EXIT_SUCCESS;
}
