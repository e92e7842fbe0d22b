#include "proxy/source/mysql/health.h"

#include <poll.h>
#include <sys/socket.h>

#include "common/error.h"
#include "proxy/base/log.h"
#include "proxy/base/thread.h"
#include "proxy/driver/mysql_login.h"
#include "proxy/source/mysql/pool.h"

enum {
    CHECK_INTERVAL_MS = 250,
    ANSWER_TIMEOUT_MS = 1000,
    FIRST_MYSQL_WITH_REPLICA_STATUS = 80022,
};

static const char *status_query(const struct host *host, MYSQL *mysql)
{
    if (host->servers->settings.max_lag_s == 0)
        return "DO 1";
    if (mariadb_connection(mysql))
        return "SHOW ALL SLAVES STATUS";
    return mysql_get_server_version(mysql) >= FIRST_MYSQL_WITH_REPLICA_STATUS
               ? "SHOW REPLICA STATUS"
               : "SHOW SLAVE STATUS";
}

/* The worst lag of any channel: 0 on a primary, -1 if replication has stopped. */
static int64_t worst_lag(MYSQL_RES *status)
{
    const MYSQL_FIELD *fields = mysql_fetch_fields(status);
    unsigned count = mysql_num_fields(status);
    unsigned column = 0;
    int64_t worst = 0;

    while (column < count &&
           strncmp(fields[column].name, "Seconds_Behind_", strlen("Seconds_Behind_")) != 0)
        column++;
    for (MYSQL_ROW row = mysql_fetch_row(status); row != NULL; row = mysql_fetch_row(status)) {
        uint64_t lag;
        if (column == count || !text_to_uint(text_of(row[column]), &lag))
            return -1;
        if ((int64_t)lag > worst)
            worst = (int64_t)lag;
    }
    return worst;
}

static enum health judge_lag(struct host *host, MYSQL_RES *status, struct rg_error *reason)
{
    int64_t lag = worst_lag(status);

    host->lag_s = lag;
    if (lag < 0)
        error_set(reason, RG_UNAVAILABLE, "its replication has stopped");
    else if ((uint64_t)lag > host->servers->settings.max_lag_s)
        error_set(reason, RG_UNAVAILABLE, "it is %lld s behind", (long long)lag);
    else
        return HEALTH_UP;
    return HEALTH_LAGGING;
}

static enum health ask(struct host *host, MYSQL *mysql, struct rg_error *reason)
{
    const char *query = status_query(host, mysql);
    struct pollfd answer = { .fd = (int)mysql_get_socket(mysql), .events = POLLIN };

    if (mysql_send_query(mysql, query, strlen(query)) == 0 &&
        poll(&answer, 1, ANSWER_TIMEOUT_MS) == 0) {
        shutdown(answer.fd, SHUT_RDWR);
        error_set(reason, RG_UNAVAILABLE, "it does not answer");
        return HEALTH_DOWN;
    }

    bool failed = mysql_errno(mysql) != 0 || mysql_read_query_result(mysql) != 0;
    MYSQL_RES *status = failed ? NULL : mysql_store_result(mysql);
    if (failed || mysql_errno(mysql) != 0) {
        error_set(reason, RG_UNAVAILABLE, "%s failed: %s", query, mysql_error(mysql));
        return HEALTH_DOWN;
    }
    if (status == NULL)
        return HEALTH_UP;

    enum health health = judge_lag(host, status, reason);
    mysql_free_result(status);
    return health;
}

static void publish(struct host *host, enum health health, const struct rg_error *reason)
{
    struct servers *servers = host->servers;
    enum health before = atomic_exchange(&host->health, health);

    if (health == HEALTH_DOWN)
        host->lag_s = -1;
    if (health == before)
        return;
    if (health != HEALTH_UP)
        log_warning("datasource %s: host %s is out of use: %s", servers->settings.id,
                    host->address->text, reason->message);
    else if (before != HEALTH_UNKNOWN)
        log_info("datasource %s: host %s is in use again", servers->settings.id,
                 host->address->text);
    for (size_t i = 0; i < servers->pool_count; i++)
        pool_review(servers, i);
}

/* Ends early if the server hangs up. False once the source is closed. */
static bool wait_for_next_check(const struct servers *servers, MYSQL *mysql)
{
    struct pollfd watched[] = {
        { .fd = servers->closed_fd, .events = POLLIN },
        { .fd = mysql != NULL ? (int)mysql_get_socket(mysql) : -1, .events = POLLIN },
    };

    (void)poll(watched, COUNT_OF(watched), CHECK_INTERVAL_MS);
    return watched[0].revents == 0;
}

static void *watch_host(void *argument)
{
    struct host *host = argument;
    struct servers *servers = host->servers;
    MYSQL *mysql = NULL;

    do {
        struct rg_error reason;
        if (mysql == NULL)
            mysql = upstream_login(&servers->settings, host->address, &reason);
        enum health health = mysql != NULL ? ask(host, mysql, &reason) : HEALTH_DOWN;
        publish(host, health, &reason);
        if (health == HEALTH_DOWN) {
            mysql_close(mysql);
            mysql = NULL;
        }
    } while (wait_for_next_check(servers, mysql));
    mysql_close(mysql);
    servers_unref(servers);
    return NULL;
}

static void *await_return(void *argument)
{
    struct host *host = argument;
    struct servers *servers = host->servers;

    while (wait_for_next_check(servers, NULL) && host->health == HEALTH_DOWN) {
        struct rg_error reason;
        MYSQL *mysql = upstream_login(&servers->settings, host->address, &reason);
        if (mysql != NULL)
            publish(host, HEALTH_UP, NULL);
        mysql_close(mysql);
    }
    servers_unref(servers);
    return NULL;
}

static bool start_check(void *(*routine)(void *), struct host *host)
{
    servers_ref(host->servers);
    if (thread_start(NULL, STACK_SHALLOW, routine, host))
        return true;
    servers_unref(host->servers);
    return false;
}

void health_report(struct host *host, bool reached)
{
    enum health health = reached ? HEALTH_UP : HEALTH_DOWN;

    if (health_is_watched(host->servers) || atomic_exchange(&host->health, health) == health)
        return;
    /* A balancer that sees us not ready sends no call that would find the host back. */
    if (!reached && !start_check(await_return, host))
        host->health = HEALTH_UP;
}

bool health_watch(struct servers *servers)
{
    if (!health_is_watched(servers) || servers->pool_count == 0)
        return true;
    for (size_t i = 0; i < servers->settings.host_count; i++) {
        if (!start_check(watch_host, &servers->hosts[i]))
            return false;
    }
    return true;
}
