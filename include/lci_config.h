/* What this LCI is, for programs that adapt to its release and build options. */
#ifndef LCI_CONFIG_H_
#define LCI_CONFIG_H_

#define LCI_VERSION 1.7.9
#define LCI_VERSION_MAJOR 1
#define LCI_VERSION_MINOR 7
#define LCI_VERSION_PATCH 9

/* Any number of threads may call LCI_progress on one device. */
#define LCI_ENABLE_MULTITHREAD_PROGRESS

#endif
