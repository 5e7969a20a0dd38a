# shellcheck shell=bash
# Sourced by the scripts in this folder. TEST_SEED picks other random cases; TEST_BACKENDS, such as
# "shm tcp", leaves the other back ends out.
# shellcheck source=tests/harness.sh
. "$SOURCE/tests/harness.sh"
export HERE=$SOURCE/tests/shmem
PATH=$PATH:$BUILD/tests/shmem/bin
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

declare -A obstacles
for backend in shm unmapped tcp 'fi' chaos direct hosts; do
    obstacles[$backend]=$(obstacle "$backend")
    [[ " ${TEST_BACKENDS:-$backend} " == *" $backend "* ]] || obstacles[$backend]="not in TEST_BACKENDS"
done

# check_unless REASON DESCRIPTION COMMAND...: skips the case if there is a reason to.
check_unless() {
    if [[ $1 ]]; then skip "$2" "$1"; else check "${@:2}"; fi
}

# check_on BACKEND DESCRIPTION COMMAND...
check_on() { check_unless "${obstacles[$1]}" "$2, on $1" "${@:3}"; }

# run BACKEND PES PROGRAM [ARG...]: `job`, for a program of this folder.
run() { job "$1" "$2" "$BUILD/tests/shmem/bin/$3" "${@:4}"; }

# passes BACKEND PES PROGRAM [ARG...]
passes() { check_on "$1" "${*:3}, $2 PEs" run "$@"; }

# missing COMMAND...: prints a reason to skip if one of them is not installed.
missing() {
    local command
    for command; do
        command -v "$command" >/dev/null || { echo "no $command"; return; }
    done
}

# lines COUNT PATTERN: so many lines of the output that `expect` kept match.
lines() {
    local count
    count=$(grep -Ec -- "$2" "$SCRATCH/output")
    ((count == $1)) || { echo "$count lines match, not $1: $2"; return 1; }
}

# with NAME=VALUE... COMMAND...: `env`, for shell functions too. `check` confines the change.
with() {
    while [[ $1 == *=* ]]; do
        export "${1?}"
        shift
    done
    "$@"
}

# compile ARG...: oshcc, for the programs that need flags of their own.
compile() { oshcc -std=gnu23 -D_GNU_SOURCE -Wall -Wextra -Werror -I"$SOURCE" "$@"; }
