/* keys.c: reading groups by their table of keys, and values by their type. */
#include <ctype.h>
#include <inttypes.h>

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/settings/address.h"
#include "proxy/settings/loader.h"

enum {
    MAX_LOGIN_NAME_BYTES = 128
};

/* An item of a list goes by the name of the list. */
static const char *key_name(const config_setting_t *setting)
{
    while (config_setting_name(setting) == NULL)
        setting = config_setting_parent(setting);
    return config_setting_name(setting);
}

size_t item_count(const config_setting_t *setting)
{
    if (setting == NULL)
        return 0;
    return config_setting_is_list(setting) ? (size_t)config_setting_length(setting) : 1;
}

const config_setting_t *item_at(const config_setting_t *setting, size_t index)
{
    return config_setting_is_list(setting) ? config_setting_get_elem(setting, (unsigned)index)
                                           : setting;
}

void *item_array(struct loader *loader, const config_setting_t *setting, size_t size)
{
    void *array = arena_array(loader->arena, item_count(setting), size);

    if (array == NULL)
        error_out_of_memory(loader->error);
    return array;
}

const char *text_value(struct loader *loader, const config_setting_t *setting)
{
    struct rg_text text = text_of(config_setting_get_string(setting));

    if (text.data == NULL)
        load_fail(loader, setting, "'%s' takes text in double quotes", key_name(setting));
    else if (text.len == 0)
        load_fail(loader, setting, "'%s' cannot be empty", key_name(setting));
    else if (!utf8_is_valid(text))
        load_fail(loader, setting, "'%s' is not valid UTF-8", key_name(setting));
    else if ((text.data = arena_string(loader->arena, text)) == NULL)
        error_out_of_memory(loader->error);
    else
        return text.data;
    return NULL;
}

bool choice_value(struct loader *loader, const config_setting_t *setting,
                  const char *const *choices, size_t *index)
{
    struct rg_text text = text_of(config_setting_get_string(setting));
    struct buffer list = { 0 };

    for (*index = 0; choices[*index] != NULL; (*index)++) {
        if (text_equal_ignoring_case(text, text_of(choices[*index])))
            return true;
    }
    for (size_t i = 0; choices[i] != NULL; i++) {
        if (i > 0)
            buffer_append_string(&list, choices[i + 1] != NULL ? ", " : " or ");
        buffer_append_quoted(&list, text_of(choices[i]), '"');
    }
    load_fail(loader, setting, "'%s' takes %.*s", key_name(setting), TEXT_ARGS(buffer_text(&list)));
    buffer_free(&list);
    return false;
}

/* The value is never quoted: it may be the secret itself, put there by mistake. */
bool variable_value(struct loader *loader, const config_setting_t *setting,
                    struct rg_name *variable)
{
    *variable =
        (struct rg_name){ text_value(loader, setting), config_setting_source_line(setting) };
    if (variable->name == NULL)
        return false;
    for (const char *c = variable->name; *c != '\0'; c++) {
        if (!isalnum((unsigned char)*c) && *c != '_')
            return load_fail(loader, setting,
                             "'%s' takes the name of an environment variable, without '$', and "
                             "not its value",
                             key_name(setting));
    }
    return true;
}

bool name_values(struct loader *loader, const config_setting_t *setting,
                 const struct rg_name **names, size_t *count)
{
    struct rg_name *array = item_array(loader, setting, sizeof *array);

    *names = array;
    *count = item_count(setting);
    for (size_t i = 0; array != NULL && i < *count; i++) {
        const config_setting_t *item = item_at(setting, i);
        array[i] = (struct rg_name){ text_value(loader, item), config_setting_source_line(item) };
        if (array[i].name == NULL)
            return false;
    }
    return array != NULL;
}

static const char *absolute_path(struct loader *loader, const char *path)
{
    if (path[0] != '/' &&
        (path = arena_printf(loader->arena, "%s/%s", loader->folder, path)) == NULL)
        error_out_of_memory(loader->error);
    return path;
}

bool address_values(struct loader *loader, const config_setting_t *setting, uint16_t default_port,
                    const struct address **addresses, size_t *count)
{
    struct address *array = item_array(loader, setting, sizeof *array);

    *addresses = array;
    *count = item_count(setting);
    for (size_t i = 0; array != NULL && i < *count; i++) {
        const config_setting_t *item = item_at(setting, i);
        if (config_setting_type(item) != CONFIG_TYPE_STRING)
            return load_fail(loader, item, "'%s' takes \"host:port\"", key_name(item));

        const char *text = text_value(loader, item);
        if (text != NULL && strchr(text, '/') != NULL && strstr(text, "://") == NULL)
            text = absolute_path(loader, text);
        if (text == NULL)
            return false;

        const char *problem = address_parse(&array[i], text, default_port, loader->arena);
        if (problem != NULL)
            return load_fail(loader, item, "an address in '%s' %s", key_name(item), problem);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (address_equal(&array[earlier], &array[i]))
                return load_fail(loader, item, "'%s' has %s twice", key_name(item), text);
        }
    }
    return array != NULL;
}

bool read_number(struct loader *loader, const struct key *key, const config_setting_t *setting,
                 void *field)
{
    uint64_t *number = field;

    if (setting == NULL) {
        *number = key->fallback;
        return true;
    }
    if (config_setting_type(setting) != CONFIG_TYPE_INT64)
        return load_fail(loader, setting, "'%s' takes a whole number, without quotes", key->name);

    long long value = config_setting_get_int64(setting);
    *number = (uint64_t)value;
    if (value < 0 || *number < key->min || *number > key->max)
        return load_fail(loader, setting, "'%s' must be from %" PRIu64 " to %" PRIu64, key->name,
                         key->min, key->max);
    return true;
}

bool read_flag(struct loader *loader, const struct key *key, const config_setting_t *setting,
               void *field)
{
    if (setting == NULL)
        return true;
    if (config_setting_type(setting) != CONFIG_TYPE_BOOL)
        return load_fail(loader, setting, "'%s' takes true or false, without quotes", key->name);
    *(bool *)field = config_setting_get_bool(setting);
    return true;
}

bool read_text(struct loader *loader, const struct key *key, const config_setting_t *setting,
               void *field)
{
    const char **text = field;

    *text = setting != NULL ? text_value(loader, setting) : key->fallback_text;
    return setting == NULL || *text != NULL;
}

bool read_path(struct loader *loader, const struct key *key, const config_setting_t *setting,
               void *field)
{
    const char **path = field;

    if (!read_text(loader, key, setting, field))
        return false;
    if (*path == NULL)
        return true;
    if (strncmp(*path, "~/", 2) == 0)
        return load_fail(loader, setting, "'~' is not expanded in '%s': write the whole path",
                         key->name);
    *path = absolute_path(loader, *path);
    return *path != NULL;
}

bool read_login_name(struct loader *loader, const struct key *key, const config_setting_t *setting,
                     void *field)
{
    if (!read_text(loader, key, setting, field))
        return false;

    const char *name = *(const char **)field;
    if (strlen(name) > MAX_LOGIN_NAME_BYTES)
        return load_fail(loader, setting, "'%s' is longer than %d bytes", key->name,
                         MAX_LOGIN_NAME_BYTES);
    for (const char *c = name; *c != '\0'; c++) {
        if (*c == '+' || *c == ':' || iscntrl((unsigned char)*c))
            return load_fail(loader, setting,
                             "'%s' cannot hold '+', ':' or a control character, since it is "
                             "part of logins",
                             key->name);
    }
    return true;
}

bool read_variable(struct loader *loader, const struct key *key, const config_setting_t *setting,
                   void *field)
{
    (void)key;
    return setting == NULL || variable_value(loader, setting, field);
}

bool read_subgroup(struct loader *loader, const struct key *key, const config_setting_t *setting,
                   void *field)
{
    const char *what = setting != NULL ? arena_printf(loader->arena, "'%s'", key->name) : "";

    return what != NULL ? read_group(loader, setting, what, key->keys, field)
                        : error_out_of_memory(loader->error);
}

static bool refuse_key(struct loader *loader, const config_setting_t *member, const char *what,
                       const struct key *keys)
{
    const char *name = config_setting_name(member);
    struct nearest nearest = { .wanted = text_of(name) };
    struct buffer known = { 0 };

    for (const struct key *key = keys; key->name != NULL; key++) {
        nearest_offer(&nearest, text_of(key->name));
        buffer_printf(&known, "%s%s", key != keys ? ", " : "", key->name);
    }
    /* "timeout" for "timeout_ms", or "password" for "password_env". */
    for (const struct key *key = keys; key->name != NULL && nearest.best.data == NULL; key++) {
        if (strstr(key->name, name) == key->name)
            nearest.best = text_of(key->name);
    }
    if (nearest.best.data != NULL)
        load_fail(loader, member, "unknown key '%s' in %s; did you mean '%s'?", name, what,
                  nearest.best.data);
    else
        load_fail(loader, member, "unknown key '%s' in %s, which takes: %.*s", name, what,
                  TEXT_ARGS(buffer_text(&known)));
    buffer_free(&known);
    return false;
}

static bool has_only_known_keys(struct loader *loader, const config_setting_t *group,
                                const char *what, const struct key *keys)
{
    if (!config_setting_is_group(group))
        return load_fail(loader, group, "%s is written { %s = ...; }", what, keys[0].name);
    for (int i = 0; i < config_setting_length(group); i++) {
        const config_setting_t *member = config_setting_get_elem(group, (unsigned)i);
        const struct key *key = keys;
        while (key->name != NULL && strcmp(key->name, config_setting_name(member)) != 0)
            key++;
        if (key->name == NULL)
            return refuse_key(loader, member, what, keys);
    }
    return true;
}

bool read_group(struct loader *loader, const config_setting_t *group, const char *what,
                const struct key *keys, void *target)
{
    if (group != NULL && !has_only_known_keys(loader, group, what, keys))
        return false;
    for (const struct key *key = keys; key->name != NULL; key++) {
        const config_setting_t *member =
            group != NULL ? config_setting_get_member(group, key->name) : NULL;
        if (group != NULL && member == NULL && key->required)
            return load_fail(loader, group, "%s needs '%s'", what, key->name);
        if (!key->read(loader, key, member, (char *)target + key->offset))
            return false;
    }
    return true;
}

bool define_name(struct loader *loader, const config_setting_t *setting, struct map *names,
                 const char *kind, const char *name, void *value)
{
    if (map_get(names, text_of(name)) != NULL)
        return load_fail(loader, setting, "there is already %s '%s'", kind, name);
    return map_put(names, text_of(name), value) || error_out_of_memory(loader->error);
}

void *find_name(struct loader *loader, struct rg_name name, const struct map *names,
                const char *kind)
{
    struct nearest nearest = { .wanted = text_of(name.name) };
    void *value = map_get(names, nearest.wanted);

    if (value != NULL)
        return value;
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->entries[i].value != NULL)
            nearest_offer(&nearest, names->entries[i].key);
    }
    if (nearest.best.data != NULL)
        load_fail_at(loader, name.origin, "there is no %s '%s'; did you mean '%s'?", kind,
                     name.name, nearest.best.data);
    else
        load_fail_at(loader, name.origin, "there is no %s '%s'", kind, name.name);
    return NULL;
}
