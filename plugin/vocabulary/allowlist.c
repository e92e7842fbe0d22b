#include "plugin/vocabulary/allowlist.h"

#include <stdio.h>

#include "common/utf8.h"
#include "plugin/core/policy.h"
#include "plugin/vocabulary/refused.h"

enum {
    LONGEST_SHOWN_NAME = 64,
    LONGEST_FINDING = 256,
};

#define DENIABLE_OPERATORS "MATCH REGEXP RLIKE"

static const char *const synonyms[] = {
    "CAST CONVERT",
    "CEIL CEILING",
    "CHAR CHARACTER CHR",
    "CHAR_LENGTH CHARACTER_LENGTH",
    "CONCAT CONCAT_OPERATOR_ORACLE",
    "CURDATE CURRENT_DATE",
    "CURTIME CURRENT_TIME",
    "DATABASE SCHEMA",
    "DATE_ADD ADDDATE",
    "DATE_SUB SUBDATE",
    "DAY DAYOFMONTH",
    "IF IIF",
    "IFNULL NVL",
    "JSON_MERGE JSON_MERGE_PRESERVE",
    "JSON_PRETTY JSON_DETAILED",
    "LENGTH LENGTHB OCTET_LENGTH",
    "LOCATE POSITION",
    "LOWER LCASE",
    "LPAD LPAD_ORACLE",
    "LTRIM LTRIM_ORACLE",
    "NOW CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP",
    "POW POWER",
    "PRINTF FORMAT",
    "REGEXP RLIKE REGEXP_LIKE",
    "REPLACE REPLACE_ORACLE",
    "RPAD RPAD_ORACLE",
    "RTRIM RTRIM_ORACLE",
    "SHA SHA1",
    "STD STDDEV STDDEV_POP",
    "SUBSTRING SUBSTR MID SUBSTR_ORACLE",
    "TRIM TRIM_ORACLE",
    "UPPER UCASE",
    "USER SESSION_USER SYSTEM_USER",
    "VARIANCE VAR_POP",
};

static bool is_same_function(struct rg_text first, struct rg_text second)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (word_in_list(first, synonyms[i]).data != NULL)
            return word_in_list(second, synonyms[i]).data != NULL;
    }
    return text_equal_ignoring_case(first, second);
}

static const struct rg_name *find_allowed(const struct rg_role *role, struct rg_text name)
{
    for (size_t i = 0; i < role->allowed_function_count; i++) {
        if (text_equal_ignoring_case(text_of(role->allowed_functions[i].name), name))
            return &role->allowed_functions[i];
    }
    return NULL;
}

bool role_adds_function(const struct rg_role *role, struct rg_text name)
{
    return find_allowed(role, name) != NULL;
}

/* To deny a function is to deny it under each of its names. */
static bool role_denies(const struct rg_role *role, struct rg_text name)
{
    for (size_t i = 0; i < role->denied_function_count; i++) {
        if (is_same_function(text_of(role->denied_functions[i].name), name))
            return true;
    }
    return false;
}

static struct rg_text nearest_function(const struct vocabulary *vocabulary, struct rg_text name,
                                       unsigned dialects)
{
    struct nearest nearest = { .wanted = name };

    for (size_t i = 0; i < function_count; i++) {
        if ((functions[i].traits & dialects) != 0 && !vocabulary->denied[i])
            nearest_offer(&nearest, text_of(functions[i].name));
    }
    return nearest.best;
}

static bool report_name(const struct rg_findings *findings, const struct rg_name *name,
                        const char *problem, struct rg_text meant)
{
    char message[LONGEST_FINDING];

    snprintf(message, sizeof message, "the function '%.*s' %s%s%.*s%s",
             TEXT_ARGS(utf8_cut(text_of(name->name), LONGEST_SHOWN_NAME)), problem,
             meant.len > 0 ? "; did you mean " : "", TEXT_ARGS(meant), meant.len > 0 ? "?" : "");
    findings->report(findings->context, RG_FINDING_ERROR, name->origin, message);
    return false;
}

static bool is_built_in(const struct vocabulary *vocabulary, struct rg_text name)
{
    return text_is_plain(name) && (find_function(vocabulary, name, IN_ALL) != NULL ||
                                   why_function_is_refused(name) != NULL ||
                                   word_in_list(name, DENIABLE_OPERATORS).data != NULL);
}

bool apply_function_lists(struct vocabulary *vocabulary, const struct rg_role *role,
                          const struct rg_findings *findings)
{
    bool sound = true;

    for (size_t i = 0; i < role->allowed_function_count; i++) {
        const struct rg_name *allowed = &role->allowed_functions[i];
        struct rg_text name = text_of(allowed->name);

        if (!text_is_plain(name))
            sound = report_name(findings, allowed,
                                "cannot be allowed: give a bare name, as stored functions are "
                                "never called",
                                TEXT(""));
        else if (role_denies(role, name))
            sound = report_name(findings, allowed, "is both allowed and denied", TEXT(""));
    }
    /* A misspelt denial would leave the function open. */
    for (size_t i = 0; i < role->denied_function_count; i++) {
        const struct rg_name *denied = &role->denied_functions[i];
        struct rg_text name = text_of(denied->name);

        if (!is_built_in(vocabulary, name))
            sound = report_name(findings, denied, "is denied, but is no built-in",
                                nearest_function(vocabulary, name, IN_ALL));
    }
    for (size_t i = 0; i < function_count; i++)
        vocabulary->denied[i] = role_denies(role, text_of(functions[i].name));
    return sound;
}

static bool deny(struct check *check, struct rg_text name, uint32_t offset)
{
    return check_fail(check, offset, RG_REFUSED, "function %.*s is not allowed for this role",
                      TEXT_ARGS(name));
}

bool operator_is_allowed(struct check *check, const char *name, uint32_t offset)
{
    return check->trusted || !role_denies(check->policy->role, text_of(name)) ||
           deny(check, text_of(name), offset);
}

static void refuse_function(struct check *check, struct rg_text name, uint32_t offset)
{
    static const char *const dialect_names[] = {
        [RG_MARIADB] = "MariaDB", [RG_MYSQL] = "MySQL", [RG_SQLITE] = "SQLite"
    };
    const char *reason = why_function_is_refused(name);
    const char *hint = function_in_other_words(name, check->dialect);

    if (check->failed)
        return;
    name = utf8_cut(name, LONGEST_SHOWN_NAME);
    if (reason != NULL)
        check_fail(check, offset, RG_REFUSED, "function %.*s is not allowed: %s", TEXT_ARGS(name),
                   reason);
    else
        check_fail(check, offset, RG_REFUSED,
                   "function %.*s is not allowed: it is no built-in of this version of %s",
                   TEXT_ARGS(name), dialect_names[check->dialect]);
    if (hint != NULL) {
        error_set_hint(check->error, "%s", hint);
    } else if (reason == NULL) {
        struct rg_text meant =
            nearest_function(check->policy->vocabulary, name, 1U << check->dialect);
        if (meant.data != NULL && !text_equal_ignoring_case(meant, name))
            error_set_hint(check->error, "did you mean %.*s?", TEXT_ARGS(meant));
    }
}

static const struct function *added_function(struct check *check, struct rg_text name,
                                             uint32_t offset)
{
    const struct rg_name *listed = find_allowed(check->policy->role, name);

    if (listed == NULL) {
        refuse_function(check, name, offset);
        return NULL;
    }

    struct function *added = CHECK_NEW(check, struct function);
    if (added != NULL)
        *added = (struct function){ .name = listed->name, .traits = IN_ALL | FUNCTION_ADDED };
    return added;
}

const struct function *allowed_function(struct check *check, struct rg_text name, uint32_t offset)
{
    const struct function *function =
        text_is_plain(name) ? find_function(check->policy->vocabulary, name, 1U << check->dialect)
                            : NULL;

    if (function == NULL || function->since > check->directory->catalog.version)
        return added_function(check, name, offset);
    if (check->policy->vocabulary->denied[function - functions] && !check->trusted) {
        deny(check, name, offset);
        return NULL;
    }
    return function;
}
