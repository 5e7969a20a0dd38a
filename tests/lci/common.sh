# shellcheck shell=bash
# Sourced by the scripts in this folder and in tests/charm.
# shellcheck source=tests/shmem/common.sh
. "$SOURCE/tests/shmem/common.sh"
export CASES=$BUILD/tests/lci/cases PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig

# holds BACKEND RANKS PREFIX...: the cases with those prefixes pass, in one job.
holds() { check_on "$1" "${*:3}, $2 ranks" job "$1" "$2" "$CASES" "${@:3}"; }

# refused RANKS CASE PATTERN: the case ends the job with such a line.
refused() { check_on shm "$2 is refused" expect 1 "$3" job shm "$1" "$CASES" "$2"; }

# build_with PACKAGES SOURCE: compiles $SCRATCH/program with pkg-config's flags.
build_with() {
    local compiler flags
    read -ra compiler <<<"${SHMEM_CC:-cc}"
    read -ra flags <<<"$(pkg-config --cflags --libs "$1")"
    "${compiler[@]}" -std=c99 -Wall -Wextra -pedantic -Werror "$2" "${flags[@]}" \
        -o "$SCRATCH/program"
}
