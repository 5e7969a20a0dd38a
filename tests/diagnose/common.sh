# shellcheck shell=bash
# Sourced by the scripts in this folder.
# shellcheck source=tests/shmem/common.sh
. "$SOURCE/tests/shmem/common.sh"
export HERE=$SOURCE/tests/diagnose
export OMPI_MCA_odls_base_sigkill_timeout=0 # or mpirun 4 takes seconds over each failed job
ulimit -c 0
cd "$SCRATCH" || exit

# shows PATTERN...: each matches exactly one line of the output that `expect` kept.
shows() {
    local pattern
    for pattern; do lines 1 "$pattern" || return; done
}
