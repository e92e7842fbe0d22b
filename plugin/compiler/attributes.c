/* attributes.c: whether an agent has the values that its role's filters and views use. */
#include "plugin/compiler/steps.h"
#include "plugin/guard/shape.h"

static bool is_number(const char *text)
{
    const char *digits = text + (text[0] == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? 1 + strspn(digits + whole + 1, "0123456789") : 0;

    return whole > 0 && digits[whole + fraction] == '\0';
}

/* The servers compare text with a number as numbers: 7 equals '7b', and 'eu' equals 0. */
static void check_type(struct compiler *reporter, const struct policy_attribute *used,
                       const char *agent, struct rg_attribute value)
{
    enum value_type type = shape_of_column(RG_MYSQL, used->compared).type;

    if (type == TYPE_TEXT && value.text == NULL)
        report(reporter, RG_FINDING_ERROR, used->origin,
               ":%s of agent '%s' is a number, but it is compared with text column '%s' and would "
               "match other values too; put it in quotes",
               value.name, agent, used->compared->name);
    if (type_is_number(type) && value.text != NULL && !is_number(value.text))
        report(reporter, RG_FINDING_ERROR, used->origin,
               ":%s of agent '%s' is not a number, but it is compared with numeric column '%s' "
               "and would match the wrong rows",
               value.name, agent, used->compared->name);
}

bool policy_admits(const struct rg_policy *policy, const struct rg_identity *identity,
                   const struct rg_findings *findings)
{
    struct compiler reporter = { .findings = findings };

    for (size_t i = 0; i < policy->attribute_count; i++) {
        const struct policy_attribute *used = &policy->attributes[i];
        struct rg_attribute value;
        bool has_value = identity_value(identity, used->name, &value);
        if (!has_value && used->use == ATTRIBUTE_READ)
            report(&reporter, RG_FINDING_ERROR, used->origin,
                   "role '%s' uses :%.*s, but agent '%s' has no such attribute", policy->role->name,
                   TEXT_ARGS(used->name), identity->agent);
        if (has_value && used->use == ATTRIBUTE_QUOTED)
            report(&reporter, RG_FINDING_ERROR, used->origin,
                   "':%s' is a string, and not the value of :%s; write it without quotes",
                   value.name, value.name);
        if (has_value && used->use == ATTRIBUTE_COMPARED &&
            policy->directory.catalog.flavor != RG_SQLITE)
            check_type(&reporter, used, identity->agent, value);
    }
    return !reporter.failed;
}
