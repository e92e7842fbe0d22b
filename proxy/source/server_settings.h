/* server_settings.h: the variables of a client's session that change a server's results. */
#ifndef PROXY_SOURCE_SERVER_SETTINGS_H
#define PROXY_SOURCE_SERVER_SETTINGS_H

enum server_setting {
    SETTING_SQL_MODE,              /* without the flags of enum rg_mode; never NULL */
    SETTING_CHARACTER_SET_RESULTS, /* never NULL */
    SETTING_COLLATION_CONNECTION,  /* never NULL */
    SETTING_TIME_ZONE,
    SETTING_LC_TIME_NAMES,
    SETTING_DIV_PRECISION_INCREMENT,
    SETTING_DEFAULT_WEEK_FORMAT,
    SETTING_MAX_JOIN_SIZE,
    SETTING_GROUP_CONCAT_MAX_LEN,
    SETTING_COUNT,
};

enum {
    MAX_SETTING_BYTES = 512
};

/* Each value is a SQL literal that the gateway wrote, or NULL for the server's default. */
struct server_settings {
    const char *values[SETTING_COUNT];
};

static inline const char *server_setting_name(enum server_setting setting)
{
    static const char *const names[SETTING_COUNT] = {
        [SETTING_SQL_MODE] = "sql_mode",
        [SETTING_CHARACTER_SET_RESULTS] = "character_set_results",
        [SETTING_COLLATION_CONNECTION] = "collation_connection",
        [SETTING_TIME_ZONE] = "time_zone",
        [SETTING_LC_TIME_NAMES] = "lc_time_names",
        [SETTING_DIV_PRECISION_INCREMENT] = "div_precision_increment",
        [SETTING_DEFAULT_WEEK_FORMAT] = "default_week_format",
        [SETTING_MAX_JOIN_SIZE] = "max_join_size",
        [SETTING_GROUP_CONCAT_MAX_LEN] = "group_concat_max_len",
    };

    return names[setting];
}

#endif
