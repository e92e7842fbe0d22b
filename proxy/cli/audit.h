/* audit.h: what the commands that use the audit store share. */
#ifndef PROXY_CLI_AUDIT_H
#define PROXY_CLI_AUDIT_H

#include "proxy/audit/search.h"
#include "proxy/cli/cli.h"

/* Opens the store of that configuration file; with NULL, the one that `query` and `mcp` use without
 * a configuration. */
struct search *cli_open_store(const char *config, struct rg_error *error);

/* Each prints the records that match, and returns an exit code. */
int print_record_table(struct search *search, const struct search_filter *filter);
int print_record_details(struct search *search, const struct search_filter *filter);
int print_record_json(struct search *search, const struct search_filter *filter);

#endif
