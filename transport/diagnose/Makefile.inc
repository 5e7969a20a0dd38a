libphoton_la_SOURCES += \
	transport/base/ranks.h \
	transport/base/tally.c \
	transport/base/tally.h \
	transport/base/waiting.c \
	transport/base/waiting.h \
	transport/diagnose/crash.c \
	transport/diagnose/crash.h \
	transport/diagnose/examine.c \
	transport/diagnose/examine.h \
	transport/diagnose/inquiry.c \
	transport/diagnose/inquiry.h \
	transport/diagnose/json.c \
	transport/diagnose/life.c \
	transport/diagnose/page.c \
	transport/diagnose/profile.c \
	transport/diagnose/profile.h \
	transport/diagnose/report.c \
	transport/diagnose/report.h \
	transport/diagnose/stack.c \
	transport/diagnose/stack.h \
	transport/diagnose/variables.c \
	transport/diagnose/variables.h
# The unwinder is linked in, since loading libgcc_s would lengthen every start.
libphoton_la_LDFLAGS += -Wc,-static-libgcc

EXTRA_DIST += transport/diagnose/page.css
dist_pkgdata_DATA = transport/diagnose/valgrind.supp
