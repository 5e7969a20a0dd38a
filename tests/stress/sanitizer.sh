# shellcheck shell=bash
# Sourced by the parts that run the suites with both library and tests instrumented.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"

# Reports go to files, so that one from a job that is meant to fail is noticed too.
REPORTS=$STRESS_DIR/reports-$(basename "$0" .sh)
rm -rf "$REPORTS"
mkdir -p "$REPORTS"

passes() {
    make -C "$BUILD" check TESTS="$1" >make.log 2>&1 && return
    grep -A 12 '^not ok' "$BUILD/${1%.test}.log" || tail make.log
    return 1
}

no_reports() { ! grep -rhE 'SUMMARY|runtime error|CHECK failed' "$REPORTS" | sort | uniq -c | grep .; }

# run_suites SANITIZERS [FURTHER_SUITE...]
run_suites() {
    # Optimizing instrumented tests takes minutes.
    TARGETS="check TESTS= SHMEM_USUAL=-O0" build "${1%,*}" CFLAGS="-O1 -g1 -fno-omit-frame-pointer -fsanitize=$1" \
        LDFLAGS="-fsanitize=$1"
    # Test hosts are left out, since the sanitizers' options do not reach them.
    export TEST_TIME_LIMIT=600 TEST_BACKENDS="shm unmapped tcp fi chaos direct"
    export SHMEM_CC="gcc -fsanitize=$1" SHMEM_CXX="g++ -fsanitize=$1"
    local suite
    local suites=("${@:2}" tests/shmem/{suite,properties,life,misuse}.test
        tests/photon/api.test tests/lci/lci.test tests/charm/charm.test tests/stress/quick.test)
    for suite in ${STRESS_SUITES:-${suites[*]}}; do
        check "$suite under $1" passes "$suite"
    done
    check "no report in $REPORTS" no_reports
    finish
}
