libphoton_la_SOURCES += \
	transport/api/charm/converse.c \
	transport/api/charm/layer.h \
	transport/api/charm/progress.c \
	transport/api/charm/receiver.c \
	transport/api/charm/sender.c
include_HEADERS += include/machine-rdma.h include/machine-rdma-progress.h
