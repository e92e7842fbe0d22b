/* Connects, logs in, runs one query and disconnects, over and over, and prints how often a second.
 * Arguments: PORT USER PASSWORD DATABASE THREADS SECONDS */
#include <mysql.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "proxy/base/clock.h"

enum {
    MAX_THREADS = 64
};

struct plan {
    unsigned port;
    const char *user;
    const char *password;
    const char *database;
    int64_t deadline;
    atomic_long visits;
    atomic_bool failed;
};

static bool visit(const struct plan *plan)
{
    MYSQL *connection = mysql_init(NULL);
    bool asked = mysql_real_connect(connection, "127.0.0.1", plan->user, plan->password,
                                    plan->database, plan->port, NULL, 0) != NULL &&
                 mysql_query(connection, "SELECT name FROM people WHERE id = 1") == 0;
    MYSQL_RES *result = asked ? mysql_store_result(connection) : NULL;
    bool answered = result != NULL && mysql_num_rows(result) == 1;

    if (!answered)
        (void)fprintf(stderr, "no answer: %s\n", mysql_error(connection));
    mysql_free_result(result);
    mysql_close(connection);
    return answered;
}

static void *visit_until_deadline(void *argument)
{
    struct plan *plan = argument;

    while (clock_steady() < plan->deadline && !plan->failed) {
        if (visit(plan))
            plan->visits++;
        else
            plan->failed = true;
    }
    return NULL;
}

int main(int count, char **arguments)
{
    if (count != 7 || mysql_library_init(0, NULL, NULL) != 0)
        return EXIT_FAILURE;

    long thread_count = strtol(arguments[5], NULL, 10);
    long seconds = strtol(arguments[6], NULL, 10);
    pthread_t threads[MAX_THREADS];
    struct plan plan = {
        .port = (unsigned)strtol(arguments[1], NULL, 10),
        .user = arguments[2],
        .password = arguments[3],
        .database = arguments[4],
        .deadline = clock_steady() + seconds * SECOND,
    };

    for (long i = 0; i < thread_count; i++) {
        if (i == MAX_THREADS || pthread_create(&threads[i], NULL, visit_until_deadline, &plan) != 0)
            abort();
    }
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", plan.visits / seconds);
    return plan.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
