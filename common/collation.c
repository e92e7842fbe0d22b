#include "common/collation.h"

struct rg_text collation_charset_name(struct rg_text name)
{
    const char *end = name.len > 0 ? memchr(name.data, '_', name.len) : NULL;

    if (end != NULL)
        name.len = (size_t)(end - name.data);
    return name;
}

struct rg_text collation_suffix(struct rg_text name)
{
    size_t skipped = collation_charset_name(name).len;

    return skipped > 0 ? (struct rg_text){ name.data + skipped, name.len - skipped } : name;
}

bool collation_is_usual(struct rg_text name)
{
    static const char *const suffixes[] = { "_general_ci", "_unicode_ci", "_unicode_520_ci",
                                            "_0900_ai_ci", "_uca1400_ai_ci" };

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (text_equal_ignoring_case(collation_suffix(name), text_of(suffixes[i])))
            return true;
    }
    return text_equal_ignoring_case(name, TEXT("latin1_swedish_ci"));
}

bool collation_is_exact(struct rg_text name)
{
    struct rg_text suffix = collation_suffix(name);

    return text_equal_ignoring_case(name, TEXT("binary")) ||
           text_equal_ignoring_case(suffix, TEXT("_bin")) ||
           text_equal_ignoring_case(suffix, TEXT("_0900_bin")) ||
           text_equal_ignoring_case(suffix, TEXT("_nopad_bin"));
}
