/* check.h: the forms of `readgate check`. Each returns an exit code. */
#ifndef PROXY_CLI_CHECK_H
#define PROXY_CLI_CHECK_H

struct check_request {
    const char *path;
    const char *agent;
    const char *datasource; /* or NULL */
    const char *schema;     /* or NULL */
    const char *sql;        /* "-" for standard input; NULL to show what the agent can see */
};

int check_as_agent(const struct check_request *request);

#endif
