# shellcheck shell=bash
# shellcheck source=tests/stress/sanitizer.sh
. "$SOURCE/tests/stress/sanitizer.sh"
export TSAN_OPTIONS=log_path=$REPORTS/thread:suppressions=$SOURCE/tests/stress/threads.supp
# The unit tests are left out, since Criterion itself crashes under ThreadSanitizer.
run_suites thread
