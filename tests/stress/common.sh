# shellcheck shell=bash
# Sourced by each part. scripts/stress sets SOURCE and STRESS_DIR.

# build FLAVOUR [CONFIGURE_OPTION...]: builds in a tree of that name, stages the installation, and
# points the harness at it. TARGETS names what to make beyond that.
build() {
    export BUILD=$STRESS_DIR/$1
    export PREFIX=$BUILD/stage$BUILD/prefix
    mkdir -p "$BUILD"
    # shellcheck disable=SC2086 # a list of words
    (
        cd "$BUILD" &&
            { [[ -e Makefile ]] || "$SOURCE/configure" --prefix="$BUILD/prefix" "${@:2}"; } &&
            make -j"$(nproc)" all && make -j"$(nproc)" ${TARGETS:-stage.stamp tests/chaos.la}
    ) >"$BUILD/build.log" 2>&1 || { tail -n 30 "$BUILD/build.log"; exit 1; }
    # shellcheck source=tests/harness.sh
    . "$SOURCE/tests/harness.sh"
    cd "$SCRATCH" && mkdir tmp || exit
}

# Each PE of a job, and oshrun, carries this in its environment.
export STRESS_MARK=$$

survivors() {
    grep -lszFx "STRESS_MARK=$STRESS_MARK-$1" /proc/[0-9]*/environ | cut -d/ -f3
}

# nothing_left NAME: within 10 seconds, the jobs that ran with `marked NAME` have left no process
# and no file.
nothing_left() {
    local try
    for ((try = 0; try < 500; try++)); do
        [[ $(survivors "$1"; ls -A "$SCRATCH/tmp") ]] || return 0
        sleep 0.02
    done
    echo "left behind:"
    ls -A "$SCRATCH/tmp"
    survivors "$1" | xargs -r ps -o pid,stat,wchan,args -p
    survivors "$1" | xargs -r kill -KILL
    find "$SCRATCH/tmp" -mindepth 1 -delete
    return 1
}

# marked NAME COMMAND...
marked() {
    STRESS_MARK=$STRESS_MARK-$1 TMPDIR=$SCRATCH/tmp "${@:2}"
}
