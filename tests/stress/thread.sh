# shellcheck shell=bash
# shellcheck source=tests/stress/sanitizer.sh
. "$SOURCE/tests/stress/sanitizer.sh"
export TSAN_OPTIONS=log_path=$REPORTS/thread:suppressions=$SOURCE/tests/stress/threads.supp
run_suites thread
