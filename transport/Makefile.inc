lib_LTLIBRARIES += libphoton.la
libphoton_la_SOURCES = \
	transport/backend/backend.c \
	transport/backend/backend.h \
	transport/backend/choice.c \
	transport/backend/greeting.h \
	transport/backend/module.c \
	transport/backend/module.h \
	transport/backend/offers.c \
	transport/backend/offers.h \
	transport/backend/shm/ring.c \
	transport/backend/shm/ring.h \
	transport/backend/shm/share.c \
	transport/backend/shm/share.h \
	transport/backend/shm/shm.c \
	transport/backend/shm/shm.h \
	transport/backend/socket/guests.c \
	transport/backend/socket/guests.h \
	transport/backend/socket/input.c \
	transport/backend/socket/interface.c \
	transport/backend/socket/interface.h \
	transport/backend/socket/lane.c \
	transport/backend/socket/lane.h \
	transport/backend/socket/output.c \
	transport/backend/socket/tcp.c \
	transport/backend/socket/tcp.h \
	transport/backend/vote.c \
	transport/backend/vote.h \
	transport/base/arithmetic.h \
	transport/base/backoff.c \
	transport/base/backoff.h \
	transport/base/clock.c \
	transport/base/clock.h \
	transport/base/cpu.h \
	transport/base/error.c \
	transport/base/error.h \
	transport/base/leaks.c \
	transport/base/leaks.h \
	transport/base/lock.c \
	transport/base/lock.h \
	transport/base/sanitizer.h \
	transport/base/settings.c \
	transport/base/settings.def \
	transport/base/settings.h \
	transport/base/spares.h \
	transport/base/system.c \
	transport/base/system.h \
	transport/base/table.c \
	transport/base/table.h \
	transport/base/topology.c \
	transport/base/topology.h \
	transport/boot/boot.c \
	transport/boot/boot.h \
	transport/boot/gather.c \
	transport/boot/pmix.c \
	transport/boot/source.h \
	transport/collective/board.c \
	transport/collective/board.h \
	transport/collective/circle.c \
	transport/collective/circle.h \
	transport/collective/collective.c \
	transport/collective/collective.h \
	transport/collective/deferred.c \
	transport/collective/deferred.h \
	transport/collective/group.c \
	transport/collective/group.h \
	transport/collective/mail.c \
	transport/collective/mail.h \
	transport/collective/node.c \
	transport/collective/node.h \
	transport/collective/pusher.c \
	transport/collective/pusher.h \
	transport/collective/reduction.c \
	transport/collective/reduction.h \
	transport/memory/atomic.h \
	transport/memory/commons.c \
	transport/memory/commons.h \
	transport/memory/copy.c \
	transport/memory/copy.h \
	transport/memory/ranges.c \
	transport/memory/ranges.h \
	transport/memory/region.c \
	transport/memory/region.h \
	transport/memory/segment.c \
	transport/memory/segment.h \
	transport/pwc/apply.c \
	transport/pwc/apply.h \
	transport/pwc/context.c \
	transport/pwc/context.h \
	transport/pwc/engine.c \
	transport/pwc/engine.h \
	transport/pwc/grant.c \
	transport/pwc/grant.h \
	transport/pwc/guest.c \
	transport/pwc/guest.h \
	transport/pwc/helper.c \
	transport/pwc/helper.h \
	transport/pwc/link.c \
	transport/pwc/link.h \
	transport/pwc/loan.c \
	transport/pwc/loan.h \
	transport/pwc/operation.c \
	transport/pwc/order.c \
	transport/pwc/order.h \
	transport/pwc/outbox.c \
	transport/pwc/outbox.h \
	transport/pwc/pace.h \
	transport/pwc/port.c \
	transport/pwc/port.h \
	transport/pwc/progress.c \
	transport/pwc/progress.h \
	transport/pwc/record.h \
	transport/pwc/requests.c \
	transport/pwc/requests.h \
	transport/pwc/retire.c \
	transport/pwc/stream.c \
	transport/pwc/stream.h \
	transport/pwc/transfer.c \
	transport/pwc/transfer.h \
	transport/pwc/urgent.c \
	transport/pwc/urgent.h \
	transport/pwc/watch.c \
	transport/pwc/watch.h \
	transport/pwc/word.h \
	transport/queue/handler.c \
	transport/queue/handler.h \
	transport/queue/packet.c \
	transport/queue/packet.h \
	transport/queue/synchronizer.c \
	transport/queue/synchronizer.h \
	transport/queue/completion.c \
	transport/queue/completion.h \
	transport/queue/queue.c \
	transport/queue/queue.h
libphoton_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS) $(HWLOC_CFLAGS)
# Fusing a multiply and an add would make results depend on which vector clone runs.
libphoton_la_CFLAGS = $(AM_CFLAGS) $(LIBRARY_CFLAGS) -fopenmp-simd -ffp-contract=off
libphoton_la_LDFLAGS = $(LIBRARY_LDFLAGS) -Wl,--version-script=$(srcdir)/transport/libphoton.map
libphoton_la_LIBADD = $(PMIX_LIBS) $(HWLOC_LIBS) -ldl
EXTRA_libphoton_la_DEPENDENCIES = transport/libphoton.map
EXTRA_DIST += transport/libphoton.map

MODULE_LDFLAGS = -module -avoid-version -export-symbols-regex '^ph_module_(open|check|list|rehearse)$$'

if HAVE_FABRIC
pkglib_LTLIBRARIES += fabric.la
fabric_la_SOURCES = transport/backend/fabric/choice.c transport/backend/fabric/connected.c \
	transport/backend/fabric/datagram.c transport/backend/fabric/fabric.c \
	transport/backend/fabric/fabric.h
fabric_la_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
fabric_la_LDFLAGS = $(MODULE_LDFLAGS)
fabric_la_LIBADD = libphoton.la $(FABRIC_LIBS)
endif

if HAVE_VERBS
pkglib_LTLIBRARIES += verbs.la
verbs_la_SOURCES = transport/backend/verbs/choice.c transport/backend/verbs/handshake.c \
	transport/backend/verbs/manager.c transport/backend/verbs/memory.c \
	transport/backend/verbs/verbs.c transport/backend/verbs/verbs.h transport/backend/verbs/work.c
verbs_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
verbs_la_LDFLAGS = $(MODULE_LDFLAGS)
verbs_la_LIBADD = libphoton.la $(VERBS_LIBS)
endif
