#include "proxy/source/mysql/connector.h"

#include <openssl/err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

/* libmariadb has no call that gives the TLS state, so this file alone reads its private struct. */
typedef unsigned char uchar;
#define HAVE_TLS
#include <ma_pvio.h>

#include "common/error.h"
#include "common/map.h"
#include "proxy/base/log.h"
#include "proxy/base/thread.h"
#include "proxy/driver/mysql_login.h"

/* A KILL that overtakes its query is lost, so it is sent again. */
enum {
    KILL_ATTEMPTS = 5,
    KILL_INTERVAL_MS = 200
};

/* Whatever the server's defaults, the gateway's own limits come first and tell when they apply. */
#define RAISED_LIMITS                                                             \
    "SET SESSION sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, " \
    "net_write_timeout = 86400, "

static const char mariadb_setup[] = RAISED_LIMITS
    "max_recursive_iterations = 100000, max_error_count = 1024, progress_report_time = 0";
static const char mysql_setup[] = RAISED_LIMITS "cte_max_recursion_depth = 100000";

struct kill_order {
    struct host *host;
    unsigned long thread_id;
    uint64_t server_identity;
    atomic_int holders; /* the thread, and the loop for as long as the query runs */
};

static bool read_server_facts(struct link *link)
{
    if (mysql_query(link->mysql, "SELECT @@max_allowed_packet, CONCAT_WS(' ', @@hostname, @@port, "
                                 "@@server_id) LIMIT 1") != 0)
        return false;

    MYSQL_RES *result = mysql_store_result(link->mysql);
    MYSQL_ROW row = result != NULL ? mysql_fetch_row(result) : NULL;
    bool read = row != NULL && text_to_uint(text_of(row[0]), &link->max_packet);
    if (read)
        link->server_identity = text_hash(text_of(row[1]));
    mysql_free_result(result);
    return read;
}

static bool take_over_socket(struct link *link)
{
    const MARIADB_TLS *tls = link->mysql->net.pvio->ctls;

    link->stream.fd = (int)mysql_get_socket(link->mysql);
    if (tls != NULL) {
        if (SSL_get_fd(tls->ssl) != link->stream.fd)
            return false;
        stream_use_tls(&link->stream, tls->ssl);
    }
    return evutil_make_socket_nonblocking(link->stream.fd) == 0;
}

static void link_open(struct link *link, const struct host *host, struct rg_error *error)
{
    *link =
        (struct link){ .mysql = upstream_login(&host->servers->settings, host->address, error) };
    if (link->mysql == NULL)
        return;
    link->mariadb = mariadb_connection(link->mysql);
    if (mysql_query(link->mysql, link->mariadb ? mariadb_setup : mysql_setup) == 0 &&
        read_server_facts(link) && take_over_socket(link))
        return;
    error_set(error, upstream_failure(link->mysql), "cannot set up a session on %s: %s",
              host->address->text, mysql_error(link->mysql));
    link_close(link, false);
}

void link_close(struct link *link, bool abruptly)
{
    /* Otherwise the library's goodbye could wait for room in the socket. */
    if (abruptly)
        shutdown(link->stream.fd, SHUT_RDWR);
    mysql_close(link->mysql);
    link->mysql = NULL;
    /* The library leaves its errors in the thread's queue, where they would fail another stream. */
    ERR_clear_error();
}

static void *run_dial(void *argument)
{
    struct dial *dial = argument;
    struct servers *servers = dial->host->servers;

    link_open(&dial->link, dial->host, &dial->error);
    pthread_mutex_lock(&servers->lock);
    bool wanted = !servers->closed;
    if (wanted)
        loop_post(dial->loop, &dial->done);
    pthread_mutex_unlock(&servers->lock);
    if (!wanted) {
        link_close(&dial->link, false);
        free(dial);
    }
    servers_unref(servers);
    return NULL;
}

bool dial_start(struct dial *dial)
{
    struct servers *servers = servers_ref(dial->host->servers);

    if (thread_start(NULL, STACK_SHALLOW, run_dial, dial))
        return true;
    servers_unref(servers);
    return false;
}

void kill_order_withdraw(struct kill_order *order)
{
    if (order == NULL || --order->holders > 0)
        return;
    servers_unref(order->host->servers);
    free(order);
}

static bool is_wanted(const struct kill_order *order)
{
    return order->holders > 1;
}

static void send_kill(const struct kill_order *order)
{
    const struct host *host = order->host;
    struct rg_error error;
    struct link link = { .mysql = upstream_login(&host->servers->settings, host->address, &error) };
    char query[sizeof "KILL QUERY 18446744073709551615"];

    if (link.mysql == NULL) {
        log_warning("datasource %s: cannot stop a query: %s", host->servers->settings.id,
                    error.message);
        return;
    }
    (void)snprintf(query, sizeof query, "KILL QUERY %lu", order->thread_id);
    /* On another server, or after a restart, the id would be someone else's. */
    if (read_server_facts(&link) && link.server_identity == order->server_identity &&
        is_wanted(order))
        (void)mysql_query(link.mysql, query);
    link_close(&link, false);
}

static void *run_kill_order(void *argument)
{
    struct kill_order *order = argument;
    struct pollfd closed = { .fd = order->host->servers->closed_fd, .events = POLLIN };

    for (int attempt = 0; attempt < KILL_ATTEMPTS && is_wanted(order); attempt++) {
        send_kill(order);
        (void)poll(&closed, 1, KILL_INTERVAL_MS);
    }
    kill_order_withdraw(order);
    return NULL;
}

struct kill_order *kill_order_new(struct host *host, const struct link *link)
{
    struct kill_order *order = malloc(sizeof *order);

    if (order == NULL)
        return NULL;
    *order = (struct kill_order){ host, mysql_thread_id(link->mysql), link->server_identity, 2 };
    servers_ref(host->servers);
    if (thread_start(NULL, STACK_SHALLOW, run_kill_order, order))
        return order;
    order->holders = 1;
    kill_order_withdraw(order);
    return NULL;
}
