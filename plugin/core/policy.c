#include "plugin/core/policy.h"

#include "common/text.h"

bool identity_value(const struct rg_identity *identity, struct rg_text name,
                    struct rg_attribute *value)
{
    *value = (struct rg_attribute){ .name = "agent", .text = identity->agent };
    for (size_t i = 0; i < identity->attribute_count && !text_equal(text_of(value->name), name);
         i++)
        *value = identity->attributes[i];
    return text_equal(text_of(value->name), name);
}
