check_LTLIBRARIES += tests/chaos.la
tests_chaos_la_SOURCES = tests/engine/chaos.c
tests_chaos_la_LDFLAGS = $(MODULE_LDFLAGS) -rpath $(pkglibdir)
tests_chaos_la_LIBADD = libphoton.la
