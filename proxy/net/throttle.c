#include "proxy/net/throttle.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/error.h"
#include "common/map.h"
#include "proxy/base/clock.h"

enum {
    SET_COUNT = 1024,
    SET_SIZE = 4,
    MAX_FAILURES = 30,
};

static const int64_t time_to_forgive = SECOND;
static const int64_t delay_per_failure = 100 * MILLISECOND;
/* Verdicts that wait are spaced out, so that more connections give no more guesses. */
static const int64_t verdict_spacing = 20 * MILLISECOND;
static const int64_t max_delay = 5 * SECOND;

struct record {
    uint64_t key;
    int64_t forgiven_at; /* all of its failures */
    int64_t last_verdict_at;
};

struct throttle {
    _Atomic int64_t all_forgiven_at;
    pthread_mutex_t lock;
    struct record sets[SET_COUNT][SET_SIZE];
};

struct throttle *throttle_new(void)
{
    struct throttle *throttle = calloc(1, sizeof *throttle);

    if (throttle != NULL)
        pthread_mutex_init(&throttle->lock, NULL);
    return throttle;
}

void throttle_free(struct throttle *throttle)
{
    if (throttle == NULL)
        return;
    pthread_mutex_destroy(&throttle->lock);
    free(throttle);
}

static uint64_t key_of(const struct peer *peer, uint64_t name_hash)
{
    const uint64_t pair[] = { peer->machine, name_hash };

    return text_hash((struct rg_text){ (const char *)pair, sizeof pair });
}

/* The key's record, or else the one of its set that is least worth keeping. */
static struct record *find(struct throttle *throttle, uint64_t key)
{
    struct record *set = throttle->sets[key % SET_COUNT];
    struct record *mildest = set;

    for (struct record *record = set; record < set + SET_SIZE; record++) {
        if (record->key == key)
            return record;
        if (record->forgiven_at < mildest->forgiven_at)
            mildest = record;
    }
    return mildest;
}

static int64_t delay_for(struct record *record, int64_t now)
{
    int64_t failures = (record->forgiven_at - now + time_to_forgive - 1) / time_to_forgive;

    if (failures < THROTTLE_FREE_FAILURES)
        return 0;

    int64_t verdict_at = MAX(now + (failures - THROTTLE_FREE_FAILURES + 1) * delay_per_failure,
                             record->last_verdict_at + verdict_spacing);
    if (verdict_at - now > max_delay)
        return THROTTLE_REFUSED;
    record->last_verdict_at = verdict_at;
    return verdict_at - now;
}

/* The delay depends only on earlier attempts, so it says nothing about this one. */
static int64_t note_attempt(struct throttle *throttle, uint64_t key, bool succeeded, int64_t now)
{
    struct record *record = find(throttle, key);
    int64_t delay = record->key == key ? delay_for(record, now) : 0;

    if (succeeded || delay == THROTTLE_REFUSED)
        return delay;
    if (record->key != key)
        *record = (struct record){ .key = key };
    if (record->forgiven_at < now + (MAX_FAILURES - 1) * time_to_forgive)
        record->forgiven_at = MAX(record->forgiven_at, now) + time_to_forgive;
    throttle->all_forgiven_at = MAX(throttle->all_forgiven_at, record->forgiven_at);
    return delay;
}

/* Each failure becomes an audit record, so trying new names must not fill the disk. */
static bool machine_may_fail(struct throttle *throttle, const struct peer *peer, int64_t now)
{
    uint64_t key = key_of(peer, 0);
    struct record *record = find(throttle, key);

    if (record->key != key)
        *record = (struct record){ .key = key };
    if (record->forgiven_at >= now + THROTTLE_MACHINE_FAILURES * time_to_forgive)
        return false;
    record->forgiven_at = MAX(record->forgiven_at, now) + time_to_forgive;
    return true;
}

int64_t throttle_login(struct throttle *throttle, const struct peer *peer, struct rg_text agent,
                       bool succeeded, int64_t now, struct rg_error *error)
{
    if (succeeded && now >= throttle->all_forgiven_at)
        return 0;

    pthread_mutex_lock(&throttle->lock);
    int64_t delay = note_attempt(throttle, key_of(peer, text_hash(agent)), succeeded, now);
    if (!succeeded && delay != THROTTLE_REFUSED && !machine_may_fail(throttle, peer, now))
        delay = THROTTLE_REFUSED;
    pthread_mutex_unlock(&throttle->lock);

    if (delay == THROTTLE_REFUSED) {
        error_set(error, RG_ACCESS_DENIED, "too many failed logins from this address");
        error_set_hint(error, "try again in half a minute");
    }
    return delay;
}
