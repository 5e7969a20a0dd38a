# shellcheck shell=bash
# shellcheck source=tests/stress/sanitizer.sh
. "$SOURCE/tests/stress/sanitizer.sh"
export ASAN_OPTIONS=log_path=$REPORTS/address:detect_stack_use_after_return=1
export UBSAN_OPTIONS=log_path=$REPORTS/undefined:print_stacktrace=1
run_suites address,undefined tests/unit/unit.test
