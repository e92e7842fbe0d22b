#include "proxy/settings/secret.h"

#include <openssl/crypto.h>
#include <sys/random.h>

#include "proxy/base/digest.h"

#define HASH_PREFIX "rg1:"

enum {
    SECRET_RANDOM_BYTES = 24
};

bool secret_generate(struct buffer *secret)
{
    unsigned char random[SECRET_RANDOM_BYTES];

    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    buffer_append_hex(secret, (struct rg_text){ (const char *)random, sizeof random });
    return !secret->failed;
}

static void double_sha256(struct rg_text secret, uint8_t digest[SHA256_SIZE])
{
    uint8_t inner[SHA256_SIZE];

    digest_sha256(secret.data, secret.len, inner);
    digest_sha256(inner, sizeof inner, digest);
}

struct verifier verifier_of_secret(struct rg_text secret)
{
    struct verifier verifier;
    uint8_t inner[SHA1_SIZE];

    digest_sha1(secret.data, secret.len, inner);
    digest_sha1(inner, sizeof inner, verifier.sha1);
    double_sha256(secret, verifier.sha256);
    return verifier;
}

void verifier_format(const struct verifier *verifier, struct buffer *out)
{
    buffer_append_string(out, HASH_PREFIX);
    buffer_append_hex(out, (struct rg_text){ (const char *)verifier->sha1, sizeof verifier->sha1 });
    buffer_append_byte(out, ':');
    buffer_append_hex(out,
                      (struct rg_text){ (const char *)verifier->sha256, sizeof verifier->sha256 });
}

static bool read_hex(const char *digits, uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int high = OPENSSL_hexchar2int((unsigned char)digits[2 * i]);
        int low = OPENSSL_hexchar2int((unsigned char)digits[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (uint8_t)(high * 16 + low);
    }
    return true;
}

bool verifier_parse(struct rg_text text, struct verifier *verifier)
{
    const size_t sha1_at = sizeof HASH_PREFIX - 1;
    const size_t sha256_at = sha1_at + 2 * sizeof verifier->sha1 + 1;

    return text.len == sha256_at + 2 * sizeof verifier->sha256 &&
           memcmp(text.data, HASH_PREFIX, sha1_at) == 0 && text.data[sha256_at - 1] == ':' &&
           read_hex(text.data + sha1_at, verifier->sha1, sizeof verifier->sha1) &&
           read_hex(text.data + sha256_at, verifier->sha256, sizeof verifier->sha256);
}

static bool has_digest(const struct agent_settings *agent, const uint8_t *digest)
{
    bool found = false;

    for (size_t i = 0; agent != NULL && i < agent->verifier_count; i++)
        found |= CRYPTO_memcmp(agent->verifiers[i].sha256, digest, SHA256_SIZE) == 0;
    return found;
}

bool secret_matches(const struct agent_settings *agent, struct rg_text secret)
{
    uint8_t digest[SHA256_SIZE];

    double_sha256(secret, digest);
    return has_digest(agent, digest);
}

bool agent_has_verifier(const struct agent_settings *agent, const struct verifier *verifier)
{
    return has_digest(agent, verifier->sha256);
}
