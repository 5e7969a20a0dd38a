# shellcheck shell=bash
# Shared by the tests of oshcc and oshrun, which work in the scratch directory.
# shellcheck source=tests/harness.sh
. "$SOURCE/tests/harness.sh"
cd "$SCRATCH" || exit
unset "${!SLURM_@}" OMP_NUM_THREADS OSHRUN_LAUNCHER SHMEM_CC SHMEM_CXX
export CLIENT=$BUILD/tests/tools/pmix_client RING_SOURCE=$SOURCE/tests/tools/ring.c
export TEST_TIME_LIMIT=${TEST_TIME_LIMIT:-60}

run() { bounded oshrun "$@"; }

# prints TEXT COMMAND...: the command succeeds, and that is its standard output.
prints() {
    local wanted=$1 got
    shift
    got=$("$@") || { echo "status $?: $got"; return 1; }
    diff <(echo "$wanted") <(echo "$got")
}

# sorted COMMAND...: its lines in order, joined by semicolons.
sorted() (
    set -o pipefail
    "$@" | LC_ALL=C sort | paste -sd ';'
)

# eventually COMMAND...: succeeds once the command does.
eventually() {
    local try
    for ((try = 0; try < 1500; try++)); do
        "$@" && return
        sleep 0.02
    done
    echo "never happened: $*"
    return 1
}

has_lines() { [[ -e $2 && $(wc -l <"$2") -ge $1 ]]; }
is_empty() { [[ -z $(ls -A "$1") ]]; }

# all_gone FILE: none of the process ids in it is alive.
all_gone() {
    local pid
    while read -r pid; do
        ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1
    done <"$1"
}

# check_unless REASON DESCRIPTION COMMAND...: skips the case if the reason is not empty.
check_unless() {
    if [[ $1 ]]; then skip "$2" "$1"; else check "${@:2}"; fi
}

# missing PROGRAM...: names the first that is not installed.
missing() {
    local program
    for program; do
        PATH=$PATH:/usr/sbin command -v "$program" >/dev/null || { echo "no $program"; return; }
    done
}

no_test_hosts() { "$SOURCE/scripts/with-test-hosts" 1 true 2>/dev/null || echo "cannot make test hosts"; }

# OMPI5_PREFIX names an installation of Open MPI 5, with its prterun, that is not in PATH.
ompi5_tool() { echo "${OMPI5_PREFIX:+$OMPI5_PREFIX/bin/}$1"; }
