check_PROGRAMS += tests/tools/pmix_client
tests_tools_pmix_client_SOURCES = tests/tools/pmix_client.c
tests_tools_pmix_client_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
tests_tools_pmix_client_LDADD = $(PMIX_LIBS)

TOOLS_TESTS = tests/tools/oshcc.test tests/tools/options.test tests/tools/binding.test \
	tests/tools/output.test tests/tools/ending.test tests/tools/mpi.test \
	tests/tools/handover.test tests/tools/oshinfo.test
TESTS += $(TOOLS_TESTS)
EXTRA_DIST += $(TOOLS_TESTS) tests/tools/common.sh tests/tools/with-slurm \
	tests/tools/mpi_program.c tests/tools/ring.c
