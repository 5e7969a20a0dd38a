DIAGNOSE_TESTS = tests/diagnose/hangs.test tests/diagnose/check.test tests/diagnose/profile.test
TESTS += $(DIAGNOSE_TESTS)
EXTRA_DIST += $(DIAGNOSE_TESTS) $(addprefix tests/diagnose/,common.sh scenario.h hangs.c mistakes.c \
	profiled.c)
