#include "plugin/vocabulary/vocabulary.h"

#include "plugin/vocabulary/allowlist.h"

static void add_word(uint16_t *slots, const char *name, size_t index)
{
    size_t slot = first_slot(head_of(text_of(name)), strlen(name));

    while (slots[slot] != 0)
        slot = next_slot(slot);
    slots[slot] = (uint16_t)(index + 1);
}

bool vocabulary_init(struct vocabulary *vocabulary, const struct rg_role *role,
                     const struct rg_findings *findings)
{
    for (size_t i = 0; i < keyword_count; i++)
        add_word(vocabulary->keyword_slots, keywords[i].name, i);
    for (size_t i = 0; i < function_count; i++)
        add_word(vocabulary->function_slots, functions[i].name, i);
    return apply_function_lists(vocabulary, role, findings);
}

const struct function *find_function(const struct vocabulary *vocabulary, struct rg_text word,
                                     unsigned dialects)
{
    for (size_t slot = first_slot(head_of(word), word.len); vocabulary->function_slots[slot] != 0;
         slot = next_slot(slot)) {
        const struct function *function = &functions[vocabulary->function_slots[slot] - 1];
        if ((function->traits & dialects) != 0 && word_spells(word, function->name))
            return function;
    }
    return NULL;
}

struct rg_text word_in_list(struct rg_text text, const char *list)
{
    while (*list != '\0') {
        struct rg_text word = { list, (size_t)(strchrnul(list, ' ') - list) };

        if (text_equal_ignoring_case(word, text))
            return word;
        list += word.len + (list[word.len] == ' ');
    }
    return (struct rg_text){ NULL, 0 };
}
