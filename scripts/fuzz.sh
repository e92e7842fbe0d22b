#!/bin/bash
# Usage: fuzz.sh BUILD_FOLDER NAME SECONDS, from the repository's root. `./dev fuzz` runs it.
set -euo pipefail

folder=$1 name=$2 seconds=$3
corpus=$folder/corpus/$name
dictionary=$folder/$name.dict

# Words are looked up by their hash, so libFuzzer cannot learn them from comparisons.
write_dictionary() {
    {
        grep -ohP '\b[A-Z_]+\(\K[A-Z][A-Z0-9_]+(?=[,)])' plugin/vocabulary/{keywords,functions}.c
        grep -rohP '"\K[A-Za-z][A-Za-z0-9_ ]{1,30}(?=")' "$@"
    } | sort -u | sed 's/.*/" & "/' >"$dictionary"
    options+=(-dict="$dictionary")
}

seed_with_lines() {
    grep -hvE '^(#|==|$)' "$@" | split --lines=1 --suffix-length=4 - "$corpus/line-"
}

mkdir -p "$corpus"
options=(-max_total_time="$seconds" -artifact_prefix="$folder/" -print_final_stats=1
    -entropic_scale_per_exec_time=1)
case $name in
plugin)
    write_dictionary plugin/syntax plugin/vocabulary/functions.c
    seed_with_lines tests/integration/{grammar,differential/constructs}.txt
    options+=(-max_len=600)
    ;;
own_statements) write_dictionary plugin/{session,metadata} proxy/session/variables.c ;;
journal)
    export TMPDIR=/dev/shm
    options+=(-max_len=1500)
    ;;
esac
exec "$folder/fuzz_$name" "${options[@]}" "$corpus" "tests/fuzz/inputs/$name"
