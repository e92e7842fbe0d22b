#include "plugin/core/check.h"

#include <stdlib.h>

#include "common/utf8.h"

struct rg_workspace *workspace_new(void)
{
    return calloc(1, sizeof(struct rg_workspace));
}

void workspace_free(struct rg_workspace *workspace)
{
    if (workspace == NULL)
        return;
    arena_free(&workspace->arena);
    buffer_free(&workspace->tokens);
    buffer_free(&workspace->sql);
    buffer_free(&workspace->shown_sql);
    free(workspace);
}

bool check_fail_list(struct check *check, uint32_t offset, enum rg_code code, const char *format,
                     va_list arguments)
{
    if (check->failed)
        return false;
    check->failed = true;
    error_set_list(check->error, code, format, arguments);
    if (offset <= check->text.len)
        check->error->position = utf8_count((struct rg_text){ check->text.data, offset }) + 1;
    return false;
}

bool check_fail(struct check *check, uint32_t offset, enum rg_code code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    check_fail_list(check, offset, code, format, arguments);
    va_end(arguments);
    return false;
}

bool check_out_of_memory(struct check *check)
{
    return check_fail(check, NO_OFFSET, RG_OUT_OF_MEMORY, "out of memory");
}
