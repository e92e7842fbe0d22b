#!/bin/bash
# Runs every linter, also after one has failed. Needs build/compile_commands.json.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# each PATTERN... -- XARGS_ARGUMENT...: runs a command on the project's files that match.
each() {
    local patterns=()
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    git ls-files -z --cached --others --exclude-standard "${patterns[@]}" |
        xargs --null "${@:2}" || status=1
}

status=0
each '*.c' '*.h' -- clang-format --dry-run --Werror
each '*.sh' dev .ci/run packaging/postinst packaging/prerm -- shellcheck --external-sources
scripts/check_folders.py || status=1
each '*.py' -- flake8
each '*.py' ':!tests' -- mypy
each '*.c' -- --max-procs="$(nproc)" --max-args=4 \
    clang-tidy -p build --quiet --extra-arg=-Wno-ignored-optimization-argument \
    --extra-arg=-Qunused-arguments --extra-arg=-fno-caret-diagnostics
exit $status
