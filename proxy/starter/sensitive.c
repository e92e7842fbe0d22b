#include "proxy/starter/sensitive.h"

#include <ctype.h>
#include <stdio.h>

#include "common/text.h"

enum {
    MAX_WORDS_BYTES = 512
};

/*
 * Names and patterns are compared as lower-case words, each between spaces. So " pin " is a whole
 * word, "token " the end of one, and "passw" any part. A final '$' ties it to the end of the name.
 */
static const char *const secrets[] = {
    "passw",
    "passphrase",
    "passcode",
    " pwd ",
    " pw ",
    " pass $",
    " pass hash ",
    "secret ",
    " secrets ",
    "secretkey",
    "token ",
    "apikey",
    " api key",
    " access key",
    "privatekey",
    " private key",
    " auth key",
    " session key",
    " signing key",
    " encryption key",
    " salt ",
    " credential",
    " otp ",
    " totp ",
    " cvv",
    " cvc",
    " pin $",
    " pin hash ",
    " jwt ",
    " recovery code",
    " backup code",
    " security answer",
    " authentication string ",
    NULL,
};
static const char *const emails[] = { "email", " mail $", " mail address ", NULL };
static const char *const numbers[] = {
    "phone",   " mobile $",  " mobile n",      " fax ",      " tel ", " msisdn ",
    " card $", " card n",    "cardnumber",     "creditcard", " cc n", " pan $",
    " iban ",  " account n", " bank account ", NULL,
};
static const char *const identifiers[] = {
    " ssn ",          " social security ", " passport ", " national id", " tax id", " tax number ",
    " drivers licen", " driver licen",     "address ",   " street ",     " ip ",    NULL,
};
static const char *const birthdays[] = {
    " dob ", "birthdate", "birthday", " birth date ", " date of birth ", NULL,
};

/* These say something about a value, and do not hold it: is_email_public, card_type. */
static const char *const descriptions[] = {
    " is ",     " has ",     " id $",    " ids $",      " type $",         " kind $",
    " count $", " status $", " at $",    " verified $", " enabled $",      " confirmed $",
    " flag $",  " brand $",  " limit $", " usage $",    " account name $", NULL,
};
static const char *const descriptions_that_identify[] = { " national id $", " tax id $", NULL };
/* Only the table's name tells what these hold: api_keys.value. */
static const char *const plain_names[] = { " key ", " value ", " hash ", " code ", NULL };
static const char *const secret_tables[] = { "passw",    " secrets $",     "tokens $",
                                             " api key", " credentials $", NULL };

struct words {
    char text[MAX_WORDS_BYTES];
    size_t len;
};

static bool starts_word(const char *at)
{
    unsigned char before = (unsigned char)at[-1];
    unsigned char here = (unsigned char)at[0];

    return isupper(here) && (islower(before) || (isupper(before) && islower((unsigned char)at[1])));
}

/* "billingEMail_2" becomes " billing e mail $". */
static struct words split_words(const char *name)
{
    struct words words = { .text = " ", .len = 1 };

    for (const char *at = name; *at != '\0' && words.len + sizeof "  x $" < MAX_WORDS_BYTES; at++) {
        bool is_letter = isalpha((unsigned char)*at);
        if ((!is_letter || (at > name && starts_word(at))) && words.text[words.len - 1] != ' ')
            words.text[words.len++] = ' ';
        if (is_letter)
            words.text[words.len++] = ascii_lower(*at);
    }
    if (words.text[words.len - 1] != ' ')
        words.text[words.len++] = ' ';
    words.text[words.len++] = '$';
    return words;
}

static bool matches(const char *text, const char *const *patterns)
{
    while (*patterns != NULL && strcasestr(text, *patterns) == NULL)
        patterns++;
    return *patterns != NULL;
}

static bool is_plain_name(const struct words *words)
{
    for (const char *const *name = plain_names; *name != NULL; name++) {
        if (words->len == strlen(*name) + 1 && strncmp(words->text, *name, words->len - 1) == 0)
            return true;
    }
    return false;
}

/* A flag or a time is about a secret at most. SQLite's declared types read the same way. */
static bool can_hold_text(const struct rg_column *column)
{
    static const char *const others[] = { "bool", "bit",  "tinyint", "date", "time",
                                          "year", "enum", "set(",    NULL };

    for (const char *const *type = others; *type != NULL; type++) {
        if (strncasecmp(column->column_type, *type, strlen(*type)) == 0)
            return false;
    }
    return true;
}

static struct treatment judge_name(const struct rg_table *table, const struct rg_column *column)
{
    struct words words = split_words(column->name);
    struct words table_words = split_words(table->name);

    if (matches(words.text, descriptions) && !matches(words.text, descriptions_that_identify))
        return (struct treatment){ 0 };
    if (matches(words.text, birthdays))
        return (struct treatment){ .mask = RG_MASK_NULL };
    if (!can_hold_text(column))
        return (struct treatment){ 0 };
    if (matches(words.text, secrets) ||
        (is_plain_name(&words) && matches(table_words.text, secret_tables)))
        return (struct treatment){ .hidden = true };
    if (matches(words.text, emails))
        return (struct treatment){ .mask = RG_MASK_EMAIL };
    if (matches(words.text, numbers))
        return (struct treatment){ .mask = RG_MASK_LAST4 };
    return (struct treatment){ .mask = matches(words.text, identifiers) ? RG_MASK_REDACT
                                                                        : RG_MASK_NONE };
}

static bool is_computed_from(const struct rg_column *column, const struct rg_column *source)
{
    char quoted[MAX_WORDS_BYTES];

    (void)snprintf(quoted, sizeof quoted, "`%s`", source->name);
    return strcasestr(column->generation_expression, quoted) != NULL;
}

struct treatment suggest_treatment(const struct rg_table *table, const struct rg_column *column)
{
    struct treatment treatment = judge_name(table, column);

    if (column->generation_expression == NULL || column->generation_expression[0] == '\0')
        return treatment;
    for (size_t i = 0; i < table->column_count; i++) {
        if (is_computed_from(column, &table->columns[i]))
            treatment.hidden |= judge_name(table, &table->columns[i]).hidden;
    }
    return treatment;
}
