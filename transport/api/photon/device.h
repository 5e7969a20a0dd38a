/* What Photon tells a program about the network that it runs on. */
#ifndef PH_PHOTON_DEVICE_H
#define PH_PHOTON_DEVICE_H

/* The interface is the one that the program has named, or NULL. */
void device_open(const char *interface);

#endif
