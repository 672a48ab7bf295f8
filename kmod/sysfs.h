/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_SYSFS_H
#define SNUCL_SYSFS_H

#include <linux/atomic.h>
#include <linux/sysfs.h>

/* What is alive in the whole module. */
struct snucl_census {
	atomic_long_t channels;
	atomic_long_t regions;
	atomic_long_t pinned_pages;
	atomic_long_t pages_mapped;
	/* These two only grow. */
	atomic_long_t pages_fetched;
	atomic_long_t pages_written_back;
};

extern struct snucl_census snucl_census;
extern const struct attribute_group *snucl_class_groups[];
extern const struct attribute_group *snucl_device_groups[];
/* Its files come and go with the device's condition. */
extern const struct attribute_group snucl_readings_group;
extern const char *const snucl_transport_names[];

bool snucl_census_is_zero(void);

#endif
