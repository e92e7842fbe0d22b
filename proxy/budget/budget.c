#include "proxy/budget/budget.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"

#define MINUTE (60 * SECOND)
#define MIN_SLICE MILLISECOND
#define MAX_SLICE (100 * MILLISECOND)

enum {
    WINDOW_MINUTES = 60, /* whole ones, before the current one */
    MARK_COUNT = WINDOW_MINUTES + 1,
    SLICE_DIVISOR = 16, /* a slice leaves most of what remains to the calls beside it */
};

enum scope {
    SCOPE_RUN,
    SCOPE_HOUR,
    SCOPE_COUNT,
};

/* An agent's total only grows. A mark is a copy of it from the start of a minute with a call, and
 * the base is the oldest mark in the window: the hour's spending is the total minus the base. */
enum account_kind {
    ACCOUNT_RUN,
    ACCOUNT_TOTAL,
    ACCOUNT_BASE,
    ACCOUNT_FIRST_MARK,
};

struct ledger {
    struct audit *audit;
    int64_t (*clock)(void);
    pthread_mutex_t opening;
    struct accounts *_Atomic accounts; /* opened when an agent with a budget first calls */
    _Atomic int64_t complained_at;     /* a minute */
};

struct ledger *ledger_new(struct audit *audit)
{
    struct ledger *ledger = calloc(1, sizeof *ledger);

    if (ledger == NULL)
        return NULL;
    ledger->audit = audit;
    ledger->clock = clock_wall;
    pthread_mutex_init(&ledger->opening, NULL);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (ledger == NULL)
        return;
    accounts_close(ledger->accounts);
    pthread_mutex_destroy(&ledger->opening);
    free(ledger);
}

void ledger_set_clock(struct ledger *ledger, int64_t (*clock)(void))
{
    ledger->clock = clock;
}

static struct accounts *get_accounts(struct ledger *ledger)
{
    if (ledger->accounts == NULL) {
        pthread_mutex_lock(&ledger->opening);
        if (ledger->accounts == NULL)
            ledger->accounts = accounts_open(audit_ledger_path(ledger->audit));
        pthread_mutex_unlock(&ledger->opening);
    }
    return ledger->accounts;
}

static void copy_spending(struct account *to, const struct account *from, int64_t minute)
{
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        to->spent[i] = from->spent[i];
    to->as_of = minute;
}

/* It counts as in use for the whole window, so that no flood of runs can displace it. */
static struct account *hourly_account(struct accounts *accounts, struct rg_text agent,
                                      unsigned kind, int64_t minute)
{
    return accounts_get(accounts, &(struct account_name){ agent, TEXT(""), kind },
                        minute + MARK_COUNT);
}

static bool move_window(struct accounts *accounts, struct rg_text agent, int64_t minute,
                        const struct account *total, struct account *base)
{
    const struct account *oldest = NULL;

    for (int64_t marked = minute; marked >= minute - WINDOW_MINUTES; marked--) {
        unsigned kind = ACCOUNT_FIRST_MARK + (unsigned)((uint64_t)marked % MARK_COUNT);
        struct account *mark = hourly_account(accounts, agent, kind, minute);
        if (mark == NULL)
            return false;
        if (marked == minute && mark->as_of != minute)
            copy_spending(mark, total, minute);
        if (mark->as_of == marked)
            oldest = mark;
    }
    if (oldest != NULL)
        copy_spending(base, oldest, minute);
    return true;
}

static struct account *open_hour(struct accounts *accounts, struct rg_text agent, int64_t minute,
                                 uint64_t spent_before[RESOURCE_COUNT])
{
    struct account *total = hourly_account(accounts, agent, ACCOUNT_TOTAL, minute);
    struct account *base = hourly_account(accounts, agent, ACCOUNT_BASE, minute);

    if (total == NULL || base == NULL)
        return NULL;
    if (base->as_of != minute) {
        accounts_lock(accounts);
        bool moved = move_window(accounts, agent, minute, total, base);
        accounts_unlock(accounts);
        if (!moved)
            return NULL;
    }
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        spent_before[i] = base->spent[i];
    return total;
}

static bool has_limit(const struct budget_settings *budget)
{
    return (budget->calls | budget->rows | budget->bytes | budget->time_ms) != 0;
}

static bool open_hold(struct ledger *ledger, const struct account_name *run, enum scope scope,
                      const struct budget_settings *budget, struct ticket *ticket)
{
    struct budget_hold *hold = &ticket->holds[scope];

    hold->account = NULL;
    if (!has_limit(budget))
        return true;

    *hold = (struct budget_hold){
        .budget = { budget->calls, budget->rows, budget->bytes, budget->time_ms * MILLISECOND },
    };
    ticket->counts_rows |= budget->rows > 0 || budget->bytes > 0;
    ticket->counts_time |= budget->time_ms > 0;

    int64_t minute = ledger->clock() / MINUTE;
    struct accounts *accounts = get_accounts(ledger);
    if (accounts != NULL && scope == SCOPE_RUN)
        hold->account = accounts_get(accounts, run, minute);
    else if (accounts != NULL)
        hold->account = open_hour(accounts, run->agent, minute, hold->base);

    if (hold->account == NULL && atomic_exchange(&ledger->complained_at, minute) != minute)
        log_error("refusing calls of agents with budgets: %s: %s", audit_ledger_path(ledger->audit),
                  errno == EINVAL ? "it is damaged or of a newer format" : strerror(errno));
    return hold->account != NULL;
}

/* How much remains if the account stands at `spent`. */
static uint64_t remaining(const struct budget_hold *hold, enum resource resource, uint64_t spent)
{
    uint64_t ceiling = hold->base[resource] + hold->budget[resource];

    if (hold->budget[resource] == 0)
        return UINT64_MAX;
    return ceiling > spent ? ceiling - spent : 0;
}

static bool refuse(const struct ticket *ticket, enum scope scope, enum resource resource,
                   struct rg_error *error)
{
    static const char *const keys[RESOURCE_COUNT] = { "calls", "rows", "bytes", "time_ms" };
    uint64_t budget = ticket->holds[scope].budget[resource];

    error_set(error, RG_OVER_BUDGET, "%s is spent (%s.%s = %" PRIu64 ")",
              scope == SCOPE_RUN ? "this run's budget" : "this agent's hourly budget",
              scope == SCOPE_RUN ? "run_budget" : "hourly_budget", keys[resource],
              resource == RESOURCE_TIME ? budget / MILLISECOND : budget);
    error_set_hint(error,
                   scope == SCOPE_RUN
                       ? "Answer from the results that you have, or ask the operator for more."
                       : "It frees up as earlier calls become an hour old.");
    return false;
}

static bool take_from(const struct budget_hold *hold, enum resource resource, uint64_t amount)
{
    if (hold->account == NULL)
        return true;

    _Atomic uint64_t *counter = &hold->account->spent[resource];
    uint64_t spent = *counter;
    do {
        if (amount > remaining(hold, resource, spent))
            return false;
    } while (!atomic_compare_exchange_weak(counter, &spent, spent + amount));
    return true;
}

/* Charges the first `scope_count` scopes whatever their limits; a negative amount gives back. */
static void adjust(const struct ticket *ticket, size_t scope_count, enum resource resource,
                   int64_t amount)
{
    for (size_t scope = 0; scope < scope_count; scope++) {
        struct account *account = ticket->holds[scope].account;
        if (account != NULL)
            account->spent[resource] += (uint64_t)amount;
    }
}

/* From both budgets or from neither. */
static bool take(const struct ticket *ticket, enum resource resource, uint64_t amount,
                 struct rg_error *error)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        if (!take_from(&ticket->holds[scope], resource, amount)) {
            adjust(ticket, scope, resource, -(int64_t)amount);
            return refuse(ticket, scope, resource, error);
        }
    }
    return true;
}

/* What remains of the tighter budget; 0 comes with `error`. */
static uint64_t least_remaining(const struct ticket *ticket, enum resource resource,
                                struct rg_error *error)
{
    uint64_t least = UINT64_MAX;

    for (enum scope scope = 0; scope < SCOPE_COUNT && least > 0; scope++) {
        const struct budget_hold *hold = &ticket->holds[scope];
        if (hold->account == NULL)
            continue;

        uint64_t left = remaining(hold, resource, hold->account->spent[resource]);
        if (left == 0)
            refuse(ticket, scope, resource, error);
        least = left < least ? left : least;
    }
    return least;
}

bool budget_open(struct ledger *ledger, const struct agent_settings *agent, struct rg_text run_id,
                 struct ticket *ticket, struct rg_error *error)
{
    ticket->counts_rows = false;
    ticket->counts_time = false;
    ticket->time_taken = 0;
    ticket->holds[SCOPE_RUN].account = NULL;
    ticket->holds[SCOPE_HOUR].account = NULL;
    if (!audit_check_run(ledger->audit, run_id, error))
        return false;
    if (!has_limit(&agent->run_budget) && !has_limit(&agent->hourly_budget))
        return true;

    struct account_name run = { text_of(agent->identity.agent), run_id, ACCOUNT_RUN };
    if (!open_hold(ledger, &run, SCOPE_HOUR, &agent->hourly_budget, ticket) ||
        !open_hold(ledger, &run, SCOPE_RUN, &agent->run_budget, ticket))
        return error_set(error, RG_AUDIT_UNAVAILABLE,
                         "the audit store cannot count this call's budget");
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (least_remaining(ticket, resource, error) == 0)
            return false;
    }
    return take(ticket, RESOURCE_CALLS, 1, error);
}

bool budget_take_row(struct ticket *ticket, uint64_t bytes, struct rg_error *error)
{
    if (!take(ticket, RESOURCE_ROWS, 1, error))
        return false;
    if (take(ticket, RESOURCE_BYTES, bytes, error))
        return true;
    adjust(ticket, SCOPE_COUNT, RESOURCE_ROWS, -1);
    return false;
}

int64_t budget_take_time(struct ticket *ticket, struct rg_error *error)
{
    uint64_t left;

    while ((left = least_remaining(ticket, RESOURCE_TIME, error)) > 0) {
        uint64_t slice = left / SLICE_DIVISOR < MAX_SLICE ? left / SLICE_DIVISOR : MAX_SLICE;
        if (slice < MIN_SLICE)
            slice = left < MIN_SLICE ? left : MIN_SLICE;
        if (take(ticket, RESOURCE_TIME, slice, error)) {
            ticket->time_taken += (int64_t)slice;
            return (int64_t)slice;
        }
    }
    return 0;
}

void budget_close(struct ticket *ticket, int64_t duration)
{
    adjust(ticket, SCOPE_COUNT, RESOURCE_TIME, duration - ticket->time_taken);
}

void budget_withdraw(struct ticket *ticket)
{
    budget_close(ticket, 0);
    adjust(ticket, SCOPE_COUNT, RESOURCE_CALLS, -1);
}
