/* loader.h: what the files that turn a configuration into settings share. */
#ifndef PROXY_SETTINGS_LOADER_H
#define PROXY_SETTINGS_LOADER_H

#include <libconfig.h>

#include "common/buffer.h"
#include "common/map.h"
#include "proxy/settings/settings.h"

struct loader {
    struct settings *settings;
    struct arena *arena; /* the settings' own */
    const char *folder;  /* absolute; relative paths start here */
    struct map datasources;
    struct map roles;
    struct map agents;
    struct rg_error *error;
};

/* Every function here returns false, or NULL, after it has filled in the loader's error. */
#define load_fail_at(loader, line, ...) \
    settings_error((loader)->settings, line, (loader)->error, __VA_ARGS__)
#define load_fail(loader, setting, ...) \
    load_fail_at(loader, config_setting_source_line(setting), __VA_ARGS__)

/* syntax.c: initialises `config` and parses `text` into it, or leaves it alone. Every number is a
 * CONFIG_TYPE_INT64, and every [array] a CONFIG_TYPE_LIST. */
MUST_CHECK bool parse_configuration(struct loader *loader, struct rg_text text, config_t *config);

/* keys.c */

struct key;

/* `setting` is NULL if the key is absent and has a default. */
typedef bool key_reader(struct loader *loader, const struct key *key,
                        const config_setting_t *setting, void *field);

/* A table of keys ends with one that has no name. Keys are read in the table's order. */
struct key {
    const char *name;
    key_reader *read;
    size_t offset; /* of the field; 0 gives `read` the whole struct */
    bool required;

    uint64_t min, max, fallback; /* read_number */
    const char *fallback_text;   /* read_path */
    const struct key *keys;      /* read_subgroup */
};

#define NUMBER_KEY(type, field, least, most, standard)                                        \
    {                                                                                         \
        .name = #field, .read = read_number, .offset = offsetof(type, field), .min = (least), \
        .max = (most), .fallback = (standard)                                                 \
    }

key_reader read_number;     /* uint64_t */
key_reader read_flag;       /* bool */
key_reader read_text;       /* const char *, not empty */
key_reader read_path;       /* const char *, absolute */
key_reader read_login_name; /* const char *, which can be part of a user name or a token */
key_reader read_variable;   /* struct rg_name: the name of an environment variable */
key_reader read_subgroup;   /* a struct, whose defaults apply if the group is absent */

/* `what` names the group in messages, as in "a role". */
MUST_CHECK bool read_group(struct loader *loader, const config_setting_t *group, const char *what,
                           const struct key *keys, void *target);

/* A value that is not a list stands for a list of one. */
size_t item_count(const config_setting_t *setting);
const config_setting_t *item_at(const config_setting_t *setting, size_t index);
/* Zeroed room for each item of `setting`. */
void *item_array(struct loader *loader, const config_setting_t *setting, size_t size);

/* A copy of text that is not empty. */
const char *text_value(struct loader *loader, const config_setting_t *setting);
/* `choices` ends with NULL. */
MUST_CHECK bool choice_value(struct loader *loader, const config_setting_t *setting,
                             const char *const *choices, size_t *index);
MUST_CHECK bool variable_value(struct loader *loader, const config_setting_t *setting,
                               struct rg_name *variable);
MUST_CHECK bool name_values(struct loader *loader, const config_setting_t *setting,
                            const struct rg_name **names, size_t *count);
/* `default_port` is 0 if each must have a port. */
MUST_CHECK bool address_values(struct loader *loader, const config_setting_t *setting,
                               uint16_t default_port, const struct address **addresses,
                               size_t *count);

/* `kind` is for messages: "a role" in the first, "role" in the second. */
MUST_CHECK bool define_name(struct loader *loader, const config_setting_t *setting,
                            struct map *names, const char *kind, const char *name, void *value);
void *find_name(struct loader *loader, struct rg_name name, const struct map *names,
                const char *kind);

/* The three lists, each in its own file. `field` is the settings. */
key_reader read_datasources;
key_reader read_roles;
key_reader read_agents;

/* environment.c: fills in passwords, secrets and keys. */
MUST_CHECK bool read_datasource_secrets(struct loader *loader,
                                        struct datasource_settings *datasource);
MUST_CHECK bool read_mask_key(struct loader *loader, struct role_settings *role);
MUST_CHECK bool read_agent_secrets(struct loader *loader, struct agent_settings *agent);

#endif
