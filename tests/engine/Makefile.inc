check_LTLIBRARIES += tests/chaos.la
tests_chaos_la_SOURCES = tests/engine/chaos.c
tests_chaos_la_LDFLAGS = $(MODULE_LDFLAGS) -rpath $(pkglibdir)
tests_chaos_la_LIBADD = libphoton.la

if HAVE_FABRIC
check_PROGRAMS += tests/engine/stranger
tests_engine_stranger_SOURCES = tests/engine/stranger.c
tests_engine_stranger_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
tests_engine_stranger_LDADD = $(FABRIC_LIBS)
endif

tests/engine/traffic: tests/engine/traffic.c stage.stamp
	$(STAGED_OSHCC) $< -o $@
check_DATA += tests/engine/traffic
CLEANFILES += tests/engine/traffic

TESTS += tests/engine/network.test
EXTRA_DIST += tests/engine/network.test tests/engine/traffic.c tests/engine/fuzz_records.c
