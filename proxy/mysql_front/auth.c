#include "proxy/mysql_front/auth.h"

#include <openssl/crypto.h>
#include <sys/random.h>

#include "proxy/base/digest.h"

static const char *const plugin_names[] = {
    [AUTH_NATIVE] = "mysql_native_password",
    [AUTH_CACHING_SHA2] = "caching_sha2_password",
};

const char *auth_plugin_name(enum auth_plugin plugin)
{
    return plugin_names[plugin];
}

bool auth_plugin_by_name(struct rg_text name, enum auth_plugin *plugin)
{
    for (size_t i = 0; i < COUNT_OF(plugin_names); i++) {
        if (text_equal(name, text_of(plugin_names[i]))) {
            *plugin = (enum auth_plugin)i;
            return true;
        }
    }
    return false;
}

bool auth_new_scramble(char scramble[SCRAMBLE_SIZE])
{
    unsigned char bytes[SCRAMBLE_SIZE];

    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return false;
    for (size_t i = 0; i < SCRAMBLE_SIZE; i++)
        scramble[i] = (char)('0' + bytes[i] % 64);
    return true;
}

typedef void hash_function(const void *data, size_t len, uint8_t *digest);

/* A proof is H(secret) XOR H(salt), and the stored digest is H(H(secret)). */
static bool unmasks_to(hash_function *hash, const uint8_t *salt, struct rg_text proof,
                       const uint8_t *stored)
{
    uint8_t hashed_once[SHA256_SIZE];
    uint8_t hashed_twice[SHA256_SIZE];

    hash(salt, SCRAMBLE_SIZE + proof.len, hashed_once);
    for (size_t i = 0; i < proof.len; i++)
        hashed_once[i] ^= (uint8_t)proof.data[i];
    hash(hashed_once, proof.len, hashed_twice);
    return CRYPTO_memcmp(hashed_twice, stored, proof.len) == 0;
}

static bool proves(const struct verifier *verifier, enum auth_plugin plugin, const char *scramble,
                   struct rg_text proof)
{
    uint8_t salt[SCRAMBLE_SIZE + SHA256_SIZE];

    if (plugin == AUTH_NATIVE) {
        memcpy(salt, scramble, SCRAMBLE_SIZE);
        memcpy(salt + SCRAMBLE_SIZE, verifier->sha1, sizeof verifier->sha1);
        return proof.len == sizeof verifier->sha1 &&
               unmasks_to(digest_sha1, salt, proof, verifier->sha1);
    }
    memcpy(salt, verifier->sha256, sizeof verifier->sha256);
    memcpy(salt + sizeof verifier->sha256, scramble, SCRAMBLE_SIZE);
    return proof.len == sizeof verifier->sha256 &&
           unmasks_to(digest_sha256, salt, proof, verifier->sha256);
}

const struct verifier *auth_check(const struct agent_settings *agent, enum auth_plugin plugin,
                                  const char scramble[SCRAMBLE_SIZE], struct rg_text proof)
{
    static const struct verifier stand_in; /* no proof hashes to zeros */
    const struct verifier *proven = NULL;

    for (size_t i = 0; i < COUNT_OF(agent->verifiers); i++) {
        bool exists = agent != NULL && i < agent->verifier_count;
        const struct verifier *verifier = exists ? &agent->verifiers[i] : &stand_in;

        if (proves(verifier, plugin, scramble, proof))
            proven = verifier;
    }
    return proven;
}
